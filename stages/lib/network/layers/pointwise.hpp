#pragma once

#include <cstdint>

#include "stages/lib/network/layer.hpp"

namespace dgprobe {

class Activation final : public Layer {
 public:
  enum class Kind : std::uint8_t { silu, relu, gelu, mish, sigmoid, sine };

  explicit Activation(Kind kind) : kind_(kind) {}

  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;

 private:
  Kind kind_;
};

/// (a + b)·factor. A constant b may broadcast.
class Sum final : public Layer {
 public:
  explicit Sum(double factor = 1) : factor_(factor) {}

  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;

 private:
  [[nodiscard]] Tensor scaled(const Tensor& x) const { return factor_ == 1 ? x : x * factor_; }

  double factor_;
};

}  // namespace dgprobe
