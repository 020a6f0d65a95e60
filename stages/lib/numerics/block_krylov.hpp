#pragma once

#include "stages/lib/numerics/subspace_iteration.hpp"

namespace dgprobe {

/// The `count` leading eigenpairs within the Krylov space of a few random vectors, from at most
/// `products` products (Musco and Musco, 2015). For a spectrum with no gap that is far cheaper than
/// subspace iteration, though it finds only four copies of a repeated eigenvalue at a time.
Eigenpairs leading_by_krylov(const SymmetricMap& matrix, int64_t dimension, int64_t count,
                             int64_t products, Random random);

}  // namespace dgprobe
