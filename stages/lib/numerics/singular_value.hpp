#pragma once

#include <cstdint>
#include <vector>

#include "stages/lib/numerics/estimate.hpp"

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

constexpr const char* kNotConverged = "the iteration stopped before it converged";

}  // namespace dgprobe
