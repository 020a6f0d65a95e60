#pragma once

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// A square matrix that is known by its products. Vectors are the rows of a [k, D] tensor.
class LinearOperator {
 public:
  LinearOperator() = default;
  LinearOperator(const LinearOperator&) = delete;
  LinearOperator& operator=(const LinearOperator&) = delete;
  virtual ~LinearOperator() = default;

  [[nodiscard]] virtual int64_t dimension() const = 0;
  /// The matrix is zero outside diagonal blocks of this size.
  [[nodiscard]] virtual int64_t block_size() const { return dimension(); }
  /// Products come back where their vectors were. Keeping those here saves the copies.
  [[nodiscard]] virtual at::Device device() const { return at::kCPU; }
  [[nodiscard]] virtual Tensor apply(const Tensor& vectors) const = 0;
  [[nodiscard]] virtual Tensor apply_transposed(const Tensor& vectors) const = 0;
};

}  // namespace dgprobe
