#pragma once

#include "stages/lib/numerics/linear_operator.hpp"
#include "stages/lib/numerics/random.hpp"
#include "stages/lib/numerics/subspace_iteration.hpp"

namespace dgprobe {

/// The `count` leading eigenpairs of the matrix's symmetric part, within the Krylov space of a few
/// random vectors, from at most `products` products (Musco and Musco, 2015). For a spectrum with no
/// gap that is far cheaper than subspace iteration, though it finds only four copies of a repeated
/// eigenvalue at a time.
Eigenpairs leading_by_krylov(const LinearOperator& matrix, int64_t count, int64_t products,
                             Random random);

}  // namespace dgprobe
