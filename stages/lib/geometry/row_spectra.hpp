// What one model of a user's rows says of the dimension at a point.
#pragma once

#include <vector>

#include "stages/lib/process/denoiser.hpp"

namespace dgprobe {

/// The whole spectrum of (P + Pᵀ)/2 at the clean point, at one noise level.
struct RowSpectrum {
  NoiseLevel level;
  Tensor matrix;
  std::vector<double> values;  ///< Ascending.
  double move = 0;             ///< ‖ε‖², which is small on the data.

  /// The eigenvalues above ½.
  [[nodiscard]] int64_t count() const;
};

/// At x0 [1, axes], for each of the levels.
std::vector<RowSpectrum> row_spectra(const Denoiser& denoiser, const Tensor& x0,
                                     const std::vector<NoiseLevel>& levels);

struct Reading {
  enum class Kind : std::uint8_t {
    gap,        ///< The count lies above a gap that is clear at several levels.
    faint_gap,  ///< It lies above a gap that is not.
    full,       ///< No axis is normal.
    isolated,   ///< All are, at a scale at which the point has no neighbour.
    gradual,    ///< The count changes with the scale, and this is where it changes least.
  };

  Kind kind = Kind::gradual;
  int64_t count = 0;
  size_t place = 0;  ///< Of the level that shows it best.
};

struct Surroundings {
  std::vector<double> variances;  ///< Of the data's axes.
  /// Several columns follow exactly from the others, so a short axis is not their noise.
  bool is_noiseless = false;
  double nearest = 0;  ///< The distance to the nearest other row.
};

Reading read_spectra(const std::vector<RowSpectrum>& spectra, const Surroundings& around);

}  // namespace dgprobe
