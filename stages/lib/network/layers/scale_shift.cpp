#include "stages/lib/network/layers/scale_shift.hpp"

#include "stages/lib/network/kernels/parallel.hpp"
#include "stages/lib/network/kernels/product.hpp"

namespace dgprobe {
namespace {

/// What LibTorch's kernels save. The factor is F·r, as r is constant over a group and so commutes
/// with N. The last is empty, and tells this apart from what `channel_map` saves.
enum Saved : std::uint8_t { kNormalised, kFactor, kMark };

bool is_fused(const Tensors& saved) { return saved.size() <= kMark; }

}  // namespace

Tensor ScaleShift::group_means(const Tensor& x) const {
  const Tensor channels = x.flatten(1, -2).mean(1).view({x.size(0), options_.groups, -1});
  return channels.mean(2, /*keepdim=*/true).expand_as(channels).reshape({x.size(0), 1, 1, -1});
}

Tensor ScaleShift::project(const Tensor& v, const Tensors& saved) const {
  if (options_.groups == 0) return v;
  const Tensor& normalised = saved[kNormalised];
  return (v - group_means(v)).addcmul_(normalised, group_means(normalised * v), -1);
}

Tensor ScaleShift::forward(const Tensors& inputs, Tensors* saved) const {
  const Tensor& scale = inputs.size() > 1 ? inputs[1] : weights_.weight;
  const Tensor& shift = inputs.size() > 1 ? inputs[2] : weights_.bias;
  if (is_plain_cpu_float(RepeatableTraining::is_active() ? scale.detach() : scale))
    return channel_map(inputs[0], scale, shift, options_, saved);

  Tensor x = inputs[0];
  Tensor factor = scale;
  if (options_.groups > 0) {
    const Tensor centred = x - group_means(x);
    const Tensor r = (group_means(centred * centred) + options_.epsilon).rsqrt();
    x = centred * r;
    factor = scale * r;
  }
  const Tensor y = at::addcmul(shift, x, scale);
  const auto [silu, leak] = options_.activation;
  if (saved != nullptr) {
    *saved = {x,
              silu ? at::silu_backward(factor, y) : at::leaky_relu_backward(factor, y, leak, false),
              {}};
  }
  return silu ? at::silu(y) : at::leaky_relu(y, leak);
}

Tensor ScaleShift::tangent(const Tensors& tangents, const Tensors& saved) const {
  if (is_fused(saved)) return channel_map_tangent(tangents[0], saved, options_);
  return project(tangents[0], saved) * saved[kFactor];
}

Tensors ScaleShift::adjoint(const Tensor& cotangent, const Tensors& saved) const {
  if (is_fused(saved)) return {channel_map_adjoint(cotangent, saved, options_)};
  return {project(cotangent * saved[kFactor], saved)};
}

}  // namespace dgprobe
