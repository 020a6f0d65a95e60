#pragma once

#include <cstdint>
#include <functional>

#include "stages/lib/network/layer.hpp"

namespace dgprobe {

/// A function of each value by itself. It saves its slope.
class Activation final : public Layer {
 public:
  enum class Kind : std::uint8_t { silu, relu, gelu, gelu_by_tanh, mish, sigmoid, sine };
  using Function = std::function<Tensor(const Tensor&)>;

  explicit Activation(Kind kind) : kind_(kind) {}
  /// Any other, whose slope LibTorch finds.
  explicit Activation(Function function) : function_(std::move(function)) {}

  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;

 private:
  Kind kind_{};
  Function function_;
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

/// a·b, or a·b + c. The inputs are a, perhaps c, and then b. Only b must be constant, and constants
/// may broadcast.
class Product final : public Layer {
 public:
  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;
};

/// The product of two inputs that both vary.
class Gate final : public Layer {
 public:
  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;
};

}  // namespace dgprobe
