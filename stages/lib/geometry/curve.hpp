// The dimension curve: tr P over a ladder of noise levels, from eight forward passes at each.
#pragma once

#include <span>
#include <vector>

#include "stages/lib/network/passes.hpp"
#include "stages/lib/numerics/random.hpp"
#include "stages/lib/numerics/sampling.hpp"
#include "stages/lib/process/denoiser.hpp"

namespace dgprobe {

/// So many levels in equal steps of log σ/a, from the model's finest to 1. Whole timesteps are the
/// nearest that differ, and a schedule that has too few gives them all.
std::vector<NoiseLevel> curve_levels(const Process& process, int64_t count);

struct CurveOptions {
  std::vector<NoiseLevel> levels;
  /// That of a point. If it is [C, H, W], the curve has a map.
  std::vector<int64_t> shape;
  /// If not 0, each level takes further passes until it meets the target, up to this many.
  int64_t max_passes = 0;
  Target target{};
};

struct CurvePoint {
  NoiseLevel level;
  Estimate trace;
  double squares = 0;  ///< Σλ², which is the trace if P is a projector.
  double error = 0;    ///< The mean of ‖n − ε‖².

  /// The error over the trace, each plus 1. On its own data a denoiser's error is its trace.
  [[nodiscard]] Estimate surprise() const;
};

struct Curve {
  std::vector<CurvePoint> points;
  /// [H, W]: each pixel's part of the dimension, averaged over the levels.
  Tensor map;
  int64_t passes = 0;

  /// The geometric mean over the levels, each weighted by the root of its trace. The finest is left
  /// out, as networks are least well calibrated at the edge of their training.
  [[nodiscard]] Estimate surprise() const;
};

/// For each row of x0 [N, D], with its own random stream. The points share their batches.
std::vector<Curve> dimension_curves(const Denoiser& denoiser, const Tensor& x0,
                                    std::span<Random> randoms, const CurveOptions& options,
                                    const Progress& progress);

}  // namespace dgprobe
