#pragma once

#include <optional>
#include <vector>

#include "stages/lib/geometry/levels.hpp"
#include "stages/lib/network/passes.hpp"
#include "stages/lib/numerics/spectral_analysis.hpp"
#include "stages/lib/process/denoiser.hpp"

namespace dgprobe {

struct DimensionOptions {
  SpectralAnalysis::Options analysis{};
  Target curve_target{};
  /// For a dimension that is too large to count exactly.
  Target target{};
  /// The leading directions to give, where there is no whole tangent basis.
  int64_t directions = 16;
  /// Stops at the first gap that is beyond doubt, and so may miss those of coarser scales. It
  /// counts nothing over noised points.
  bool is_brief = false;
};

struct LocalDimension {
  Estimate lid;
  std::optional<NoiseLevel> at;
  std::vector<Level> levels;
  /// The tangent basis; or, if `lid` is unresolved or too large, the leading directions.
  Eigenpairs directions;
  NoiseLevel directions_at;
};

/// The dimension of the data at x0 [1, D], with no timestep or threshold to choose.
///
/// It climbs the ladder of noise levels, and takes the count above a gap in the spectrum of P that
/// lasts over several of them; see levels.hpp.
LocalDimension local_dimension(const Denoiser& denoiser, const Tensor& x0,
                               const DimensionOptions& options, const Random& random,
                               const Progress& progress);

}  // namespace dgprobe
