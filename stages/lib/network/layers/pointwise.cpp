#include "stages/lib/network/layers/pointwise.hpp"

#include "stages/lib/network/autograd_network.hpp"
#include "stages/lib/network/kernels/product.hpp"
#include "stages/lib/network/kernels/row_sweeps.hpp"
#include "stages/lib/network/kernels/rows.hpp"

namespace dgprobe {
namespace {

Tensor gelu_of(const Tensor& x, bool by_tanh, Tensors* saved) {
  if (!is_plain_cpu_float(x) || x.stride(-1) != 1) {
    const char* form = by_tanh ? "tanh" : "none";
    if (saved != nullptr) *saved = {at::gelu_backward(at::ones_like(x), x, form)};
    return at::gelu(x, form);
  }
  Tensor y = at::empty(x.sizes());
  if (saved != nullptr) *saved = {at::empty(x.sizes())};
  const Rows from(x);
  const Rows to(y);
  const Rows slopes(saved != nullptr ? saved->front() : y);
  const int64_t n = x.size(-1);
  to.each([&](int64_t i) {
    sweeps::gelu(from[i], to[i], saved != nullptr ? slopes[i] : nullptr, n, by_tanh);
  });
  return y;
}

Tensor with_slope(const Activation::Function& function, const Tensor& x, Tensors& saved) {
  const at::AutoGradMode record(true);
  const Tensor input = x.detach().requires_grad_();
  const Tensor y = function(input);
  saved = pull_back({y}, {input}, {at::ones_like(y)}, false);
  return y.detach();
}

}  // namespace

Tensor Activation::forward(const Tensors& inputs, Tensors* saved) const {
  const Tensor& x = inputs[0];
  if (function_) return saved == nullptr ? function_(x) : with_slope(function_, x, *saved);
  const auto one = [&] { return at::ones({}, x.options()); };
  if (kind_ == Kind::silu) {
    if (saved != nullptr) *saved = {at::silu_backward(one(), x)};
    return at::silu(x);
  }
  if (kind_ == Kind::relu) {
    if (saved != nullptr) *saved = {x > 0};
    return at::relu(x);
  }
  if (kind_ == Kind::gelu || kind_ == Kind::gelu_by_tanh)
    return gelu_of(x, kind_ == Kind::gelu_by_tanh, saved);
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

Tensor Product::forward(const Tensors& inputs, Tensors* saved) const {
  if (saved != nullptr) *saved = {inputs.back()};
  return inputs.size() == 2 ? inputs[0] * inputs[1] : at::addcmul(inputs[1], inputs[0], inputs[2]);
}

Tensor Product::tangent(const Tensors& tangents, const Tensors& saved) const {
  return tangents.size() == 1 ? tangents[0] * saved[0]
                              : at::addcmul(tangents[1], tangents[0], saved[0]);
}

Tensors Product::adjoint(const Tensor& cotangent, const Tensors& saved) const {
  return {cotangent * saved[0], cotangent};
}

Tensor Gate::forward(const Tensors& inputs, Tensors* saved) const {
  if (saved != nullptr) *saved = inputs;
  return inputs[0] * inputs[1];
}

Tensor Gate::tangent(const Tensors& tangents, const Tensors& saved) const {
  return (tangents[0] * saved[1]).addcmul_(tangents[1], saved[0]);
}

Tensors Gate::adjoint(const Tensor& cotangent, const Tensors& saved) const {
  return {cotangent * saved[1], cotangent * saved[0]};
}

}  // namespace dgprobe
