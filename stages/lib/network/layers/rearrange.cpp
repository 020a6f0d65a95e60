#include "stages/lib/network/layers/rearrange.hpp"

#include <algorithm>
#include <numeric>

namespace dgprobe {
namespace {

/// `shape`, after the batch axis of x.
std::vector<int64_t> batched(const Tensor& x, at::IntArrayRef shape) {
  std::vector<int64_t> whole{x.size(0)};
  whole.append_range(shape);
  return whole;
}

std::vector<int64_t> inverse_of(const std::vector<int64_t>& order) {
  std::vector<int64_t> inverse(order.size());
  for (int64_t i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return inverse;
}

/// The batch axis, and then the others from the widest stride. A result that keeps this order saves
/// the next layer from turning it.
std::vector<int64_t> memory_order(const Tensor& x) {
  std::vector<int64_t> order(static_cast<size_t>(x.dim()));
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order.begin() + 1, order.end(), std::greater(),
                           [&](int64_t axis) { return x.stride(axis); });
  return order;
}

}  // namespace

Rearrange::Maps Rearrange::to_image(int64_t channels, int64_t height, int64_t width) {
  return {.apply =
              [=](const Tensor& x) {
                return x.reshape({-1, channels, height, width}).permute({0, 2, 3, 1}).contiguous();
              },
          .transpose = [](const Tensor& x) { return x.permute({0, 3, 1, 2}).flatten(1); }};
}

Rearrange::Maps Rearrange::channels_last(const std::vector<int64_t>& shape) {
  const int64_t width = shape.size() > 2 ? shape.back() : 1;
  return {.apply =
              [=](const Tensor& x) {
                return x.reshape({x.size(0), shape[1], -1, width}).permute({0, 2, 3, 1});
              },
          .transpose =
              [=](const Tensor& x) { return x.permute({0, 3, 1, 2}).reshape(batched(x, shape)); }};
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

Rearrange::Maps Rearrange::reshape(const std::vector<int64_t>& from,
                                   const std::vector<int64_t>& to) {
  return {.apply = [=](const Tensor& x) { return x.reshape(batched(x, to)); },
          .transpose = [=](const Tensor& x) { return x.reshape(batched(x, from)); }};
}

Rearrange::Maps Rearrange::permute(const std::vector<int64_t>& order) {
  std::vector<int64_t> whole{0};
  for (const int64_t axis : order) whole.push_back(axis + 1);
  return {.apply = [=](const Tensor& x) { return x.permute(whole); },
          .transpose = [back = inverse_of(whole)](const Tensor& x) { return x.permute(back); }};
}

Rearrange::Maps Rearrange::expand(const std::vector<int64_t>& from,
                                  const std::vector<int64_t>& to) {
  return {.apply = [=](const Tensor& x) { return x.expand(batched(x, to)); },
          .transpose = [=](const Tensor& x) { return x.sum_to_size(batched(x, from)); }};
}

Rearrange::Maps Rearrange::narrow(int64_t axis, int64_t first, int64_t length, int64_t whole) {
  return {.apply = [=](const Tensor& x) { return x.narrow(axis + 1, first, length); },
          .transpose =
              [=](const Tensor& x) {
                std::vector<int64_t> shape = x.sizes().vec();
                shape[axis + 1] = whole;
                Tensor y = at::empty_permuted(shape, memory_order(x), x.options());
                y.narrow(axis + 1, 0, first).zero_();
                y.narrow(axis + 1, first, length).copy_(x);
                y.slice(axis + 1, first + length).zero_();
                return y;
              }};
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
  const auto laid_out = std::ranges::find_if(
      inputs, [](const Tensor& x) { return !std::ranges::contains(x.strides(), 0); });
  const Tensor& like = laid_out == inputs.end() ? inputs[0] : *laid_out;
  const std::vector<int64_t> order = memory_order(like);
  Tensors parts;
  for (const Tensor& x : inputs) parts.push_back(x.permute(order));
  const std::vector<int64_t> back = inverse_of(order);
  return at::cat(parts, back[c10::maybe_wrap_dim(axis_, like.dim())]).permute(back);
}

Tensor Concatenate::tangent(const Tensors& tangents, const Tensors& /*saved*/) const {
  return forward(tangents, nullptr);
}

Tensors Concatenate::adjoint(const Tensor& cotangent, const Tensors& /*saved*/) const {
  return cotangent.split_with_sizes(lengths_, axis_);
}

Tensor Repeat::forward(const Tensors& inputs, Tensors* saved) const {
  if (saved != nullptr) *saved = {inputs[1]};
  return inputs[1].expand(batched(inputs[0], inputs[1].sizes()));
}

Tensor Repeat::tangent(const Tensors& tangents, const Tensors& saved) const {
  return at::zeros({}, saved[0].options()).expand(batched(tangents[0], saved[0].sizes()));
}

Tensors Repeat::adjoint(const Tensor& /*cotangent*/, const Tensors& /*saved*/) const {
  return {Tensor()};
}

}  // namespace dgprobe
