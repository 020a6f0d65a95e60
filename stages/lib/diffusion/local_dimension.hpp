#pragma once

#include <optional>
#include <vector>

#include "stages/lib/diffusion/denoiser.hpp"
#include "stages/lib/diffusion/passes.hpp"
#include "stages/lib/numerics/spectral_analysis.hpp"
#include "stages/lib/numerics/spectral_gap.hpp"

namespace dgprobe {

struct DimensionOptions {
  SpectralAnalysis::Options analysis{};
  Target curve_target{};
  /// For a dimension that is too large to count exactly.
  Target target{};
  /// The leading directions to give, where there is no whole tangent basis.
  int64_t directions = 16;
};

/// What one noise level shows.
struct Level {
  int64_t t = 0;
  Tensor x;  ///< The noised point.
  Spectrum spectrum;
  Estimate count;  ///< Of the eigenvalues above ½.
  /// The denoiser moves the point no further than P explains, so it is where the data is.
  bool on_data = false;
  /// For a cloud these three are of its typical point, whose eigenvalues are the medians by rank.
  double lowest = 0;
  double highest = 0;
  Gap gap{};
  Estimate above_gap{};  ///< Only if the gap is worth a vote.
  Eigenpairs basis{};    ///< Only if that count is exact.
};

struct LocalDimension {
  Estimate lid;
  std::optional<int64_t> t;
  std::vector<Level> levels;
  /// The tangent basis; or, if `lid` is unresolved or too large, the leading directions.
  Eigenpairs directions;
  int64_t directions_t = 0;
};

/// The timesteps at which σ_t/a_t doubles, from the first on.
std::vector<int64_t> noise_ladder(const Schedule& schedule);

/// The dimension of the data at x0 [1, D], with no timestep or threshold to choose.
///
/// It climbs the ladder of noise levels. Each level at which the spectrum of P has a gap votes for
/// the count above that gap, and more strongly for a clearer gap. The count with the most votes is
/// the answer if two of its levels have a clear gap.
LocalDimension local_dimension(const Denoiser& denoiser, const Tensor& x0,
                               const DimensionOptions& options, const Random& random,
                               const Progress& progress);

}  // namespace dgprobe
