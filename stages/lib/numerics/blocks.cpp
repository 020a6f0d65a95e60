#include "stages/lib/numerics/blocks.hpp"

namespace dgprobe {

Tensor diagonal_blocks(const LinearOperator& matrix) {
  const int64_t size = matrix.block_size();
  const int64_t count = matrix.dimension() / size;
  const Tensor columns = matrix.apply(at::eye(size).repeat({1, count}));
  return columns.reshape({size, count, size}).permute({1, 2, 0}).to(at::kDouble).contiguous();
}

}  // namespace dgprobe
