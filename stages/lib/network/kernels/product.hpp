// Matrix products. On the CPU they go to oneDNN, which uses the widest vector instructions on any
// maker's processor; LibTorch's MKL reaches a third of that speed on AMD's.
#pragma once

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

inline bool is_cpu_float(const Tensor& x) { return x.is_cpu() && x.scalar_type() == at::kFloat; }

/// As at::matmul, for operands with the same number of axes, at least two.
Tensor product(const Tensor& a, const Tensor& b);

/// As at::linear, and with its gradients. `bias` may be undefined.
Tensor apply_affine(const Tensor& x, const Tensor& weight, const Tensor& bias);

}  // namespace dgprobe
