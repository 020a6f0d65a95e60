#include "stages/lib/numerics/trace.hpp"

#include "stages/lib/numerics/blocks.hpp"

namespace dgprobe {

Trace trace(const LinearOperator& matrix, const TraceOptions& options, Random random) {
  if (matrix.block_size() <= options.exact_up_to) {
    const Tensor traces = diagonal_blocks(matrix).diagonal(0, 1, 2).sum(1);
    return {.estimate = {.value = traces.sum().item<double>() + options.offset},
            .probes = {},
            .blocks = to_vector(traces)};
  }
  Samples samples = draw_samples(options.sampling, [&](int64_t count) {
    const Tensor v = random.signs(count, matrix.dimension()).to(matrix.device());
    return to_vector(row_dots(v, matrix.apply(v)) + options.offset);
  });
  return {.estimate = samples.mean, .probes = std::move(samples.values), .blocks = {}};
}

}  // namespace dgprobe
