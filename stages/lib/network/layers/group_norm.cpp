#include "stages/lib/network/layers/group_norm.hpp"

#include "stages/lib/network/kernels/product.hpp"

namespace dgprobe {
namespace {

/// The factor is F·r, as r is constant over a group and so commutes with N.
enum Saved : std::uint8_t { kNormalised, kFactor };

}  // namespace

Tensor GroupNorm::group_means(const Tensor& x) const {
  const Tensor channels = x.flatten(1, -2).mean(1).view({x.size(0), options_.groups, -1});
  return channels.mean(2, /*keepdim=*/true).expand_as(channels).reshape({x.size(0), 1, 1, -1});
}

Tensor GroupNorm::project(const Tensor& v, const Tensors& saved) const {
  const Tensor& normalised = saved[kNormalised];
  return (v - group_means(v)).addcmul_(normalised, group_means(normalised * v), -1);
}

Tensor GroupNorm::forward(const Tensors& inputs, Tensors* saved) const {
  if (is_plain_cpu_float(weights_.weight)) {
    return cpu_group_norm(inputs[0], weights_, options_, saved);
  }
  const Tensor centred = inputs[0] - group_means(inputs[0]);
  const Tensor r = (group_means(centred * centred) + options_.epsilon).rsqrt();
  const Tensor y = at::addcmul(weights_.bias, centred, r * weights_.weight);
  if (saved != nullptr) {
    const Tensor factor = r * weights_.weight;
    *saved = {centred * r, options_.silu ? at::silu_backward(factor, y) : factor};
  }
  return options_.silu ? at::silu(y) : y;
}

Tensor GroupNorm::tangent(const Tensors& tangents, const Tensors& saved) const {
  if (is_plain_cpu_float(weights_.weight)) {
    return cpu_group_norm_derivative(tangents[0], saved, options_, false);
  }
  return project(tangents[0], saved).mul_(saved[kFactor]);
}

Tensors GroupNorm::adjoint(const Tensor& cotangent, const Tensors& saved) const {
  if (is_plain_cpu_float(weights_.weight)) {
    return {cpu_group_norm_derivative(cotangent, saved, options_, true)};
  }
  return {project(cotangent * saved[kFactor], saved)};
}

}  // namespace dgprobe
