#pragma once

#include "stages/lib/network/kernels/channel_map.hpp"
#include "stages/lib/network/layer.hpp"
#include "stages/lib/network/weights.hpp"

namespace dgprobe {

/// f(x̂·scale + shift), where x̂ is the input normalised over groups of channels, or the input
/// itself. The scale and shift are the layer's weights, or else two further inputs that are
/// constant.
///
/// With r = 1/√(var + ε), its Jacobian is F·N. F is diagonal: the scale times the activation's
/// slope. N·v = r·(v − mean(v) − x̂·mean(x̂·v)) is symmetric.
class ScaleShift final : public Layer {
 public:
  using Options = ChannelOptions;

  explicit ScaleShift(Options options, Weights::Affine weights = {})
      : options_(options), weights_(std::move(weights)) {}

  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;

 private:
  /// For each channel, the mean of its group: [B, H, W, C] to [B, 1, 1, C].
  [[nodiscard]] Tensor group_means(const Tensor& x) const;
  [[nodiscard]] Tensor project(const Tensor& v, const Tensors& saved) const;

  Options options_;
  Weights::Affine weights_;
};

}  // namespace dgprobe
