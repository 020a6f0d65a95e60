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

/// Iterates x ← g(x).
FixedPoint picard(const std::function<Tensor(const Tensor&)>& g, Tensor start,
                  const FixedPointOptions& options);

}  // namespace dgprobe
