#pragma once

#include "stages/lib/network/layer.hpp"

namespace dgprobe {

/// x̂·scale + shift, where x̂ is the input normalised along its last axis: a layer norm, or without
/// centring an RMS norm. The scale and the shift [C] are two further inputs that are constant.
///
/// With r = 1/√(var + ε), its Jacobian is diag(scale)·N, and N·v = r·(v − mean(v) − x̂·mean(x̂·v)).
class RowNorm final : public Layer {
 public:
  RowNorm(bool centres, double epsilon) : centres_(centres), epsilon_(epsilon) {}

  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;

 private:
  [[nodiscard]] Tensor differentiate(const Tensor& v, const Tensors& saved, bool transposed) const;
  [[nodiscard]] Tensor centred(const Tensor& x) const {
    return centres_ ? x - x.mean(-1, /*keepdim=*/true) : x;
  }

  bool centres_;
  double epsilon_;
};

}  // namespace dgprobe
