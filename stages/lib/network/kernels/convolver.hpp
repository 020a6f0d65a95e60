#pragma once

#include <memory>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// The padding is the same on both axes, and makes the output exactly 1/stride of the input.
struct Window {
  int64_t stride = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;
};

/// A convolution of [B, H, W, C] images. Weights [outputs, inputs] count as 1×1.
class Convolver {
 public:
  Convolver() = default;
  Convolver(const Convolver&) = delete;
  Convolver& operator=(const Convolver&) = delete;
  virtual ~Convolver() = default;

  /// Adds `bias` [outputs] and `residual`, in the output's shape. Both are contiguous or undefined.
  virtual Tensor apply(const Tensor& x, const Tensor& bias, const Tensor& residual) = 0;
  virtual Tensor apply_transposed(const Tensor& u) = 0;
};

/// For fixed single-precision weights on the CPU, Winograd's or else oneDNN's. Otherwise
/// LibTorch's, which serves any device and records gradients for training.
std::unique_ptr<Convolver> make_convolver(const Tensor& weight, Window window);

}  // namespace dgprobe
