// What one model of a user's rows says of the dimension at a point.
#pragma once

#include "stages/lib/datasets/coordinates.hpp"
#include "stages/lib/geometry/local_surface.hpp"
#include "stages/lib/process/denoiser.hpp"

namespace dgprobe {

/// The whole spectra of (P + Pᵀ)/2 at a clean point, at each of `row_levels`.
struct RowSpectra {
  Tensor matrices;  ///< [levels, axes, axes]
  Tensor values;    ///< [levels, axes], from the largest.
  Tensor moves;     ///< ‖ε‖², which is small on the data.

  /// At x0 [1, axes].
  static RowSpectra at(const Denoiser& denoiser, const Tensor& x0);

  /// The eigenvalues above ½, at each level.
  [[nodiscard]] Tensor counts() const { return (values > 0.5).sum(1); }
};

struct Reading {
  enum class Kind : std::uint8_t {
    gap,        ///< The count lies above a gap that stands out from all others.
    faint_gap,  ///< It lies above the widest gap, which does not.
    full,       ///< No axis is normal.
    isolated,   ///< All are, at a scale at which the point has no neighbour.
    gradual,    ///< The spectra have no gap to speak of.
  };

  Kind kind = Kind::gradual;
  int64_t count = 0;
  int64_t place = 0;  ///< Of the level that shows it best.
};

/// Reads the spectra `own` of a model that has these coordinates.
///
/// Each count d scores the widths λ_d − λ_{d+1} of its gap, summed over the levels. A gap counts
/// only as far as the network has lowered λ_{d+1} below that of a Gaussian with the data's
/// covariance, as a short axis is no normal one. Where no count stands out, the scores of the
/// nearest rows are added, since dimension seldom changes from one row to the next.
Reading read_spectra(const RowSpectra& own, const Denoiser& denoiser,
                     const Coordinates& coordinates, const LocalSurface& surface);

}  // namespace dgprobe
