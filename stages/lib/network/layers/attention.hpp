#pragma once

#include "stages/lib/network/layer.hpp"

namespace dgprobe {

/// softmax(QKᵀ/√c)·V over the positions of an image, for each head. The inputs are Q, K and V.
class Attention final : public Layer {
 public:
  explicit Attention(int64_t heads) : heads_(heads) {}

  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;

 private:
  /// [B, …, C] to [B, heads, positions, c].
  [[nodiscard]] Tensor split_heads(const Tensor& x) const;

  int64_t heads_;
};

}  // namespace dgprobe
