#include "stages/lib/network/layers/pointwise.hpp"

namespace dgprobe {

Tensor Activation::forward(const Tensors& inputs, Tensors* saved) const {
  const Tensor& x = inputs[0];
  const auto one = [&] { return at::ones({}, x.options()); };
  if (kind_ == Kind::silu) {
    if (saved != nullptr) *saved = {at::silu_backward(one(), x)};
    return at::silu(x);
  }
  if (kind_ == Kind::relu) {
    if (saved != nullptr) *saved = {x > 0};
    return at::relu(x);
  }
  if (kind_ == Kind::gelu) {
    if (saved != nullptr) *saved = {at::gelu_backward(at::ones_like(x), x)};
    return at::gelu(x);
  }
  if (kind_ == Kind::mish) {
    if (saved != nullptr) *saved = {at::mish_backward(one(), x)};
    return at::mish(x);
  }
  if (kind_ == Kind::sine) {
    if (saved != nullptr) *saved = {x.cos()};
    return x.sin();
  }
  Tensor y = at::sigmoid(x);
  if (saved != nullptr) *saved = {at::sigmoid_backward(one(), y)};
  return y;
}

Tensor Activation::tangent(const Tensors& tangents, const Tensors& saved) const {
  return tangents[0] * saved[0];
}

Tensors Activation::adjoint(const Tensor& cotangent, const Tensors& saved) const {
  return {cotangent * saved[0]};
}

Tensor Sum::forward(const Tensors& inputs, Tensors* /*saved*/) const {
  return scaled(inputs[0] + inputs[1]);
}

Tensor Sum::tangent(const Tensors& tangents, const Tensors& /*saved*/) const {
  return scaled(tangents.size() == 1 ? tangents[0] : tangents[0] + tangents[1]);
}

Tensors Sum::adjoint(const Tensor& cotangent, const Tensors& /*saved*/) const {
  const Tensor both = scaled(cotangent);
  return {both, both};
}

}  // namespace dgprobe
