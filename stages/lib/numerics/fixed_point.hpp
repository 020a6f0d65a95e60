#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

struct FixedPointOptions {
  double tolerance = 1e-4;  ///< On ‖x − g(x)‖₂.
  int64_t max_evaluations = 100;
};

struct FixedPoint {
  enum class Stop : std::uint8_t { converged, out_of_evaluations, diverged };

  Stop stop = Stop::out_of_evaluations;
  Tensor x;
  std::vector<double> residuals;  ///< One for each evaluation of g.
};

using PointMap = std::function<Tensor(const Tensor&)>;

// Each of these seeks x = g(x), for a point [1, D].

/// Iterates x ← g(x).
FixedPoint picard(const PointMap& g, Tensor start, const FixedPointOptions& options);

/// Anderson's (1965) mixing: the affine combination of the last `memory` + 1 values of g whose
/// residuals combine to the least.
FixedPoint anderson(const PointMap& g, Tensor start, const FixedPointOptions& options,
                    int64_t memory);

/// λ·‖x − mean‖²/(2·variance).
struct Prior {
  Tensor mean;
  double variance = 1;
  double weight = 0;
};

/// The scheme of Samuel et al. (2025): x_i ← x_i − F/(D·(∂_iF + η)), for F = ‖x − g(x)‖₁ + the
/// prior. As in their code, g is held constant in the gradient.
FixedPoint scalar_newton(const PointMap& g, Tensor start, const FixedPointOptions& options,
                         const Prior& prior);

}  // namespace dgprobe
