#pragma once

#include <functional>

#include "stages/lib/network/layer.hpp"

namespace dgprobe {

/// Any operation on one point, with LibTorch's derivatives: the adjoint is a backward pass, and the
/// tangent is the backward pass of that. A value that is not a real or complex number has a tangent
/// of zero.
class Fallback final : public Layer {
 public:
  /// It takes and gives tensors without the batch axis.
  using Function = std::function<Tensor(const Tensors&)>;

  /// The first `varying` inputs have the batch axis, and the rest are constants.
  Fallback(Function function, size_t varying) : function_(std::move(function)), varying_(varying) {}

  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;

 private:
  [[nodiscard]] Tensor map(const Tensors& inputs) const;

  Function function_;
  size_t varying_;
};

}  // namespace dgprobe
