#pragma once

#include <vector>

#include "stages/lib/numerics/estimate.hpp"
#include "stages/lib/numerics/linear_operator.hpp"
#include "stages/lib/numerics/random.hpp"

namespace dgprobe {

struct Trace {
  Estimate estimate;
  std::vector<double> probes;  ///< vᵀJv for each probe, if it was sampled.
  std::vector<double> blocks;  ///< The trace of each block, if it is exact.
};

/// Exact if the blocks are small. Otherwise Hutchinson's (1989) mean of vᵀJv over vectors of ±1.
Trace trace(const LinearOperator& matrix, int64_t probes, Random random);

}  // namespace dgprobe
