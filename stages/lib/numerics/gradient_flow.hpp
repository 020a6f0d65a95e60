#pragma once

#include <functional>
#include <span>

#include "stages/lib/numerics/statistics.hpp"
#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// A function's values [n] and gradients [n, D] at n points.
struct Slope {
  Tensor energy;
  Tensor gradient;
};

struct FlowOptions {
  int64_t steps = 60;
  double step_size = 1;
  /// The flows stop early once each gradient is below this share of its first.
  double tolerance = 0;
};

struct Flows {
  Tensor ends;            ///< [n, D]
  Tensor energies;        ///< [n, steps + 1]
  Tensor gradient_norms;  ///< [n, steps + 1]
};

/// Explicit Euler steps down the gradient, from each row of `starts`. A flow whose step would raise
/// its energy stays where it is and halves its step size, so energies never rise.
Flows gradient_flow(const std::function<Slope(const Tensor&)>& slope, const Tensor& starts,
                    const FlowOptions& options);

struct LojasiewiczFit {
  LineFit line;
  /// The flow slowed so much after the fitted part that its least energy is as good as the true
  /// one.
  bool settled = false;
};

/// The slope θ of log‖∇E‖ against log(E − E*) over the middle half of one flow's descent, where E*
/// is its least energy. The descent ends where E − E* is lost in rounding.
LojasiewiczFit lojasiewicz_fit(std::span<const double> energies,
                               std::span<const double> gradient_norms);

}  // namespace dgprobe
