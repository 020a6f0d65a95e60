#pragma once

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// a·b, without gradients. Leading axes of size 1 broadcast.
Tensor onednn_product(const Tensor& a, const Tensor& b);

/// As at::linear for a matrix x, with its gradients.
Tensor onednn_affine(const Tensor& x, const Tensor& weight, const Tensor& bias);

}  // namespace dgprobe
