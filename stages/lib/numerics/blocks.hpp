#pragma once

#include "stages/lib/numerics/linear_operator.hpp"

namespace dgprobe {

/// The diagonal blocks, as [D / b, b, b] in double precision. It takes b products, as one vector
/// reads the same column of every block.
Tensor diagonal_blocks(const LinearOperator& matrix);

}  // namespace dgprobe
