#pragma once

#include "stages/lib/network/kernels/cpu_group_norm.hpp"
#include "stages/lib/network/layer.hpp"
#include "stages/lib/network/weights.hpp"

namespace dgprobe {

/// Group normalisation, and optionally the SiLU that follows it.
///
/// With x̂ the normalised input and r = 1/√(var + ε), its Jacobian is F·N. F is diagonal: the scale
/// times the activation's slope. N·v = r·(v − mean(v) − x̂·mean(x̂·v)) is symmetric. So x̂, r and F
/// are all that the derivatives need.
class GroupNorm final : public Layer {
 public:
  using Options = GroupNormOptions;

  GroupNorm(Weights::Affine weights, Options options)
      : weights_(std::move(weights)), options_(options) {}

  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;

 private:
  /// For each channel, the mean of its group: [B, H, W, C] to [B, 1, 1, C].
  [[nodiscard]] Tensor group_means(const Tensor& x) const;
  [[nodiscard]] Tensor project(const Tensor& v, const Tensors& saved) const;

  Weights::Affine weights_;
  Options options_;
};

}  // namespace dgprobe
