#pragma once

#include <gmock/gmock.h>

#include "stages/lib/numerics/linear_operator.hpp"
#include "stages/lib/numerics/random.hpp"

namespace dgprobe {

class DenseOperator final : public LinearOperator {
 public:
  explicit DenseOperator(Tensor matrix, int64_t block = 0)
      : matrix_(std::move(matrix)), block_(block) {}

  [[nodiscard]] int64_t dimension() const override { return matrix_.size(0); }
  [[nodiscard]] int64_t block_size() const override { return block_ == 0 ? dimension() : block_; }
  [[nodiscard]] Tensor apply(const Tensor& vectors) const override {
    return vectors.mm(matrix_.t());
  }
  [[nodiscard]] Tensor apply_transposed(const Tensor& vectors) const override {
    return vectors.mm(matrix_);
  }

 private:
  Tensor matrix_;
  int64_t block_;
};

inline Tensor random_rotation(int64_t size, Random random) {
  return std::get<0>(at::linalg_qr(random.normal(size, size)));
}

/// A matrix with these singular values, which is not symmetric.
inline Tensor with_singular_values(const Tensor& values, const Random& random) {
  const int64_t size = values.size(0);
  return (random_rotation(size, random.split("u")) * values)
      .mm(random_rotation(size, random.split("v")));
}

inline double relative_error(const Tensor& ours, const Tensor& truth) {
  return euclidean_norm(ours - truth) / euclidean_norm(truth);
}

}  // namespace dgprobe
