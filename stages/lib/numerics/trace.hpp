#pragma once

#include <vector>

#include "stages/lib/numerics/linear_operator.hpp"
#include "stages/lib/numerics/random.hpp"
#include "stages/lib/numerics/sampling.hpp"

namespace dgprobe {

struct TraceOptions {
  int64_t exact_up_to = 16;  ///< Blocks of up to this size are read whole.
  SamplingOptions sampling{};
  double offset = 0;  ///< Added to the result, before it is held to the target.
};

struct Trace {
  Estimate estimate;
  std::vector<double> probes;  ///< Each probe's estimate, if it was sampled.
  std::vector<double> blocks;  ///< The trace of each block, if it is exact.
};

/// Exact if the blocks are small. Otherwise Hutchinson's (1989) mean of vᵀAv over vectors of ±1.
Trace trace(const LinearOperator& matrix, const TraceOptions& options, Random random);

}  // namespace dgprobe
