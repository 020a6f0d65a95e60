#pragma once

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <vector>

namespace dgprobe {

using at::Tensor;

inline std::vector<double> to_vector(const Tensor& tensor) {
  const Tensor values = tensor.to(at::kCPU, at::kDouble).contiguous();
  return {values.const_data_ptr<double>(), values.const_data_ptr<double>() + values.numel()};
}

/// The inner product of each row of `a` with the same row of `b`, summed in double precision.
inline Tensor row_dots(const Tensor& a, const Tensor& b) {
  return (a * b).sum(-1, /*keepdim=*/false, at::kDouble);
}

inline double dot_product(const Tensor& a, const Tensor& b) {
  return row_dots(a, b).sum().item<double>();
}
inline double euclidean_norm(const Tensor& a) { return std::sqrt(dot_product(a, a)); }

/// The eigenvalues, ascending, and the eigenvectors as rows on its device, of a small symmetric
/// matrix. The CPU finds them in double precision, and sooner than a GPU would.
inline std::pair<Tensor, Tensor> small_eigenpairs(const Tensor& matrix) {
  const auto [values, vectors] = at::linalg_eigh(matrix.to(at::kCPU, at::kDouble));
  return {values, vectors.t().to(matrix.device(), at::kFloat)};
}

/// Euclidean distances between the rows of `a` and of `b`, from their differences: the usual
/// shortcut through inner products loses the small ones.
inline Tensor distances(const Tensor& a, const Tensor& b) {
  return at::cdist(a.to(at::kDouble), b.to(at::kDouble), 2, /*compute_mode=*/2);
}

}  // namespace dgprobe
