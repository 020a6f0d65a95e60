#pragma once

#include <vector>

#include "stages/lib/numerics/estimate.hpp"
#include "stages/lib/numerics/linear_operator.hpp"
#include "stages/lib/numerics/random.hpp"

namespace dgprobe {

struct IterationOptions {
  int64_t steps = 20;
  /// The relative accuracy that a singular value must reach to be `ok`, and not a bound.
  double tolerance = 1e-3;
};

struct SingularValue {
  Estimate estimate;
  std::vector<double> history;  ///< The estimate after each step.
};

/// Power iteration on JᵀJ. Each estimate is ‖Jv‖ for a unit vector, and so a lower bound.
SingularValue largest_by_power_iteration(const LinearOperator& matrix, Random random,
                                         const IterationOptions& options);

/// Power iteration on cI − JᵀJ, with c a little above `largest`². Each estimate is an upper bound.
/// The steps that it needs grow as κ², so it seldom converges.
SingularValue smallest_by_power_iteration(const LinearOperator& matrix, double largest,
                                          Random random, const IterationOptions& options);

}  // namespace dgprobe
