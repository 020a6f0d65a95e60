#include "stages/lib/numerics/trace.hpp"

#include "stages/lib/numerics/blocks.hpp"
#include "stages/lib/numerics/statistics.hpp"

namespace dgprobe {

Trace trace(const LinearOperator& matrix, int64_t probes, Random random) {
  Trace result;
  if (has_small_blocks(matrix)) {
    const Tensor traces = diagonal_blocks(matrix).diagonal(0, 1, 2).sum(1);
    result.blocks = to_vector(traces);
    result.estimate.value = traces.sum().item<double>();
    return result;
  }
  result.probes = draw_samples(probes, [&](int64_t count) {
    const Tensor v = random.signs(count, matrix.dimension());
    return to_vector(row_dots(v, matrix.apply(v)));
  });
  result.estimate = sample_mean(result.probes);
  return result;
}

}  // namespace dgprobe
