// Matrix products. On the CPU they go to oneDNN, which uses the widest vector instructions on any
// maker's processor; LibTorch's MKL reaches a third of that speed on AMD's.
#pragma once

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// Whether our own kernels may take it: no gradient has to be recorded.
inline bool is_plain_cpu_float(const Tensor& x) {
  return x.is_cpu() && x.scalar_type() == at::kFloat && !x.requires_grad();
}

/// As at::matmul, for operands with the same number of axes, at least two.
Tensor product(const Tensor& a, const Tensor& b);

/// As at::linear, and with its gradients. `bias` may be undefined.
Tensor apply_affine(const Tensor& x, const Tensor& weight, const Tensor& bias);

}  // namespace dgprobe
