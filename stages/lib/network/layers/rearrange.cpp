#include "stages/lib/network/layers/rearrange.hpp"

namespace dgprobe {

Rearrange::Maps Rearrange::to_image(int64_t channels, int64_t height, int64_t width) {
  return {.apply =
              [=](const Tensor& x) {
                return x.reshape({-1, channels, height, width}).permute({0, 2, 3, 1}).contiguous();
              },
          .transpose = [](const Tensor& x) { return x.permute({0, 3, 1, 2}).flatten(1); }};
}

Rearrange::Maps Rearrange::to_cloud(int64_t channels) {
  return {.apply = [=](const Tensor& x) { return x.reshape({x.size(0), -1, channels}); },
          .transpose = [](const Tensor& x) { return x.flatten(1); }};
}

Rearrange::Maps Rearrange::upsample() {
  return {.apply =
              [](const Tensor& x) {
                return x.unsqueeze(2)
                    .unsqueeze(4)
                    .expand({-1, -1, 2, -1, 2, -1})
                    .reshape({x.size(0), 2 * x.size(1), 2 * x.size(2), x.size(3)});
              },
          .transpose =
              [](const Tensor& x) {
                const Tensor rows = x.slice(1, 0, std::nullopt, 2) + x.slice(1, 1, std::nullopt, 2);
                return rows.slice(2, 0, std::nullopt, 2) + rows.slice(2, 1, std::nullopt, 2);
              }};
}

Rearrange::Maps Rearrange::downsample() {
  return {.apply = [sums = upsample().transpose](const Tensor& x) { return sums(x) / 4; },
          .transpose = [repeats = upsample().apply](const Tensor& x) { return repeats(x / 4); }};
}

Rearrange::Maps Rearrange::channels(int64_t first, int64_t end) {
  return {.apply = [=](const Tensor& x) { return x.slice(-1, first, end).contiguous(); },
          .transpose = {}};
}

Rearrange::Maps Rearrange::scale(double factor, double offset) {
  const Map multiply = [=](const Tensor& x) { return x * factor; };
  return {.apply = multiply, .transpose = multiply, .offset = offset};
}

Tensor Rearrange::forward(const Tensors& inputs, Tensors* /*saved*/) const {
  const Tensor y = maps_.apply(inputs[0]);
  return maps_.offset == 0 ? y : y + maps_.offset;
}

Tensor Rearrange::tangent(const Tensors& tangents, const Tensors& /*saved*/) const {
  return maps_.apply(tangents[0]);
}

Tensors Rearrange::adjoint(const Tensor& cotangent, const Tensors& /*saved*/) const {
  return {maps_.transpose(cotangent)};
}

Tensor Concatenate::forward(const Tensors& inputs, Tensors* /*saved*/) const {
  return at::cat(inputs, -1);
}

Tensor Concatenate::tangent(const Tensors& tangents, const Tensors& /*saved*/) const {
  return at::cat(tangents, -1);
}

Tensors Concatenate::adjoint(const Tensor& cotangent, const Tensors& /*saved*/) const {
  return {cotangent.slice(-1, 0, first_channels_), cotangent.slice(-1, first_channels_)};
}

}  // namespace dgprobe
