#include "stages/lib/numerics/block_krylov.hpp"

#include <algorithm>

namespace dgprobe {
namespace {

constexpr int64_t kBlock = 4;

}  // namespace

Eigenpairs leading_by_krylov(const LinearOperator& matrix, int64_t count, int64_t products,
                             Random random) {
  const int64_t dimension = matrix.dimension();
  const int64_t size = std::min(products, dimension);
  Tensor basis = at::empty({0, dimension}, matrix.device());
  Tensor images = basis;
  Tensor next = random.normal(kBlock, dimension).to(matrix.device());
  while (basis.size(0) < size) {
    // Householder's Q stays orthogonal even where the space has closed, and goes on at random.
    const Tensor q = std::get<0>(at::linalg_qr(at::cat({basis, next}).t())).t();
    const Tensor block = q.slice(0, basis.size(0), size).contiguous();
    next = (matrix.apply(block) + matrix.apply_transposed(block)) / 2;
    basis = at::cat({basis, block});
    images = at::cat({images, next});
  }
  return ritz_pairs(basis, images).first(count);
}

}  // namespace dgprobe
