#pragma once

#include <memory>

#include "stages/lib/network/kernels/convolver.hpp"
#include "stages/lib/network/layer.hpp"
#include "stages/lib/network/weights.hpp"

namespace dgprobe {

/// An affine map of the channels, with weights [outputs, inputs], or a convolution of [B, H, W, C]
/// images, with weights [outputs, inputs, k, k]. A convolution may have a second input to add to
/// its output: a residual, or a constant that broadcasts over the pixels.
class Linear final : public Layer {
 public:
  explicit Linear(const Weights::Affine& weights, Window window = {});

  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;

 private:
  /// Has `convolve` see channel vectors of any shape as one image, and counts its operations.
  template <class Convolve>
  Tensor as_image(const Tensor& x, const Convolve& convolve) const;

  bool is_convolution_;
  /// For each pixel, on whichever side of the convolution has fewer.
  double operations_;
  Tensor bias_;
  std::unique_ptr<Convolver> convolver_;
};

}  // namespace dgprobe
