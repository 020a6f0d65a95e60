#pragma once

#include "stages/lib/numerics/linear_operator.hpp"
#include "stages/lib/numerics/random.hpp"
#include "stages/lib/numerics/singular_value.hpp"

namespace dgprobe {

/// Power iteration on JᵀJ. Each estimate is ‖Jv‖ for a unit vector, and so a lower bound.
SingularValue largest_by_power_iteration(const LinearOperator& matrix, Random random,
                                         const IterationOptions& options);

/// Power iteration on cI − JᵀJ, with c a little above `largest`². Each estimate is an upper bound.
/// The steps that it needs grow as κ², so it seldom converges.
SingularValue smallest_by_power_iteration(const LinearOperator& matrix, double largest,
                                          Random random, const IterationOptions& options);

}  // namespace dgprobe
