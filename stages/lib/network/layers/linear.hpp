#pragma once

#include <memory>

#include "stages/lib/network/kernels/convolver.hpp"
#include "stages/lib/network/layer.hpp"
#include "stages/lib/network/weights.hpp"

namespace dgprobe {

/// An affine map of the channels, with weights [outputs, inputs], or a convolution of [B, H, W, C]
/// images, with weights [outputs, inputs, k, k].
class Linear final : public Layer {
 public:
  explicit Linear(const Weights::Affine& weights, Window window = {});

  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;

 private:
  /// Has `convolve` see channel vectors of any shape as one image.
  template <class Convolve>
  Tensor as_image(const Tensor& x, const Convolve& convolve) const;

  bool is_convolution_;
  std::unique_ptr<Convolver> convolver_;
};

}  // namespace dgprobe
