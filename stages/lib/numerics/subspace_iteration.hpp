#pragma once

#include "stages/lib/numerics/quadrature.hpp"

namespace dgprobe {

/// Largest first.
struct Eigenpairs {
  Tensor values;     ///< [k]
  Tensor vectors;    ///< [k, D], orthonormal
  Tensor residuals;  ///< [k]: ‖Sv − λv‖

  /// All on the CPU.
  [[nodiscard]] Eigenpairs first(int64_t count) const {
    return {.values = values.slice(-1, 0, count),
            .vectors = vectors.slice(-2, 0, count).cpu().clone(),
            .residuals = residuals.slice(-1, 0, count)};
  }
};

/// The best that the orthonormal rows of `basis` hold, given their `images` under S. Both are
/// turned to lie along the pairs.
Eigenpairs ritz_pairs(Tensor& basis, Tensor& images);

struct SubspaceOptions {
  /// The unwanted eigenvalues lie from `lowest` to `cut`, and the wanted ones from `wanted` up.
  double lowest = 0;
  double cut = 0;
  double wanted = 0;
  int64_t max_products = 0;
};

struct Subspace {
  Eigenpairs pairs;
  /// Every wanted direction has had time to surface, and those found are within half a degree.
  bool converged = false;
};

/// Subspace iteration with a Chebyshev filter (Zhou and Saad, 2007). It works on a block, which
/// starts as these random rows, so it finds every copy of a repeated eigenvalue, and it keeps only
/// three blocks in memory.
Subspace leading_subspace(const SymmetricMap& matrix, const Tensor& start,
                          const SubspaceOptions& options);

}  // namespace dgprobe
