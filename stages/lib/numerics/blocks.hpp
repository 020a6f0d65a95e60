#pragma once

#include "stages/lib/numerics/linear_operator.hpp"

namespace dgprobe {

/// Up to this size, reading the blocks takes no more products than an estimate would.
constexpr int64_t kSmallBlock = 16;

inline bool has_small_blocks(const LinearOperator& matrix) {
  return matrix.block_size() <= kSmallBlock;
}

/// The diagonal blocks, as [D / b, b, b] in double precision. It takes b products, as one vector
/// reads the same column of every block.
Tensor diagonal_blocks(const LinearOperator& matrix);

}  // namespace dgprobe
