#include "stages/lib/network/exported/product_rules.hpp"

#include <algorithm>
#include <limits>

#include "stages/lib/network/layers/attention.hpp"
#include "stages/lib/network/layers/linear.hpp"
#include "stages/lib/network/layers/pointwise.hpp"

namespace dgprobe::exported {
namespace {

using Value = Lowering::Value;

/// The second and third arguments, if they are fixed. A missing bias is zero.
std::optional<Weights::Affine> fixed_weights(const Lowering& graph, const Operation& operation,
                                             int64_t outputs) {
  const std::optional<IValue> weight = graph.fixed(operation, 1);
  const std::optional<IValue> bias =
      operation.arguments.size() > 2 ? graph.fixed(operation, 2) : std::optional(IValue());
  if (!weight || !bias) return std::nullopt;
  return Weights::Affine{.weight = weight->toTensor(),
                         .bias = bias->isNone() ? at::zeros(outputs, weight->toTensor().options())
                                                : bias->toTensor().expand(outputs).contiguous()};
}

bool linear(Lowering& graph, const Operation& operation) {
  if (graph.shape(term_of(operation, 1)).size() != 2) return false;
  auto weights = fixed_weights(graph, operation, graph.shape(operation.results[0]).back());
  if (!weights) return false;
  if (operation.name != "linear") weights->weight = weights->weight.t();
  return graph.define(operation, graph.add<Linear>({graph.value(term_of(operation, 0))}, *weights));
}

/// One number for each axis of the pixels.
Shape along_axes(const IValue& option, size_t axes) {
  const Shape given = option.toIntVector();
  return given.size() == 1 ? Shape(axes, given[0]) : given;
}

struct Convolution {
  Shape stride;
  Shape padding;
  Shape dilation;
  int64_t groups = 1;
  bool transposed = false;
  Shape output_padding{};
};

/// Nothing if it pads one side more than the other.
std::optional<Convolution> convolution_of(const Lowering& graph, const Operation& operation,
                                          const Tensor& weight) {
  const auto axes = static_cast<size_t>(weight.dim() - 2);
  const auto option = [&](size_t i) { return along_axes(graph.option(operation, i), axes); };
  const bool transposed = operation.name.starts_with("conv_transpose");
  Convolution convolution{.stride = option(3),
                          .padding = Shape(axes),
                          .dilation = option(transposed ? 7 : 5),
                          .groups = graph.option(operation, 6).toInt(),
                          .transposed = transposed,
                          .output_padding = transposed ? option(5) : Shape(axes)};
  const IValue padding = graph.option(operation, 4);
  if (!padding.isString()) convolution.padding = option(4);
  for (size_t i = 0; i < axes && padding.isString() && padding.toStringView() == "same"; ++i) {
    const int64_t both = convolution.dilation[i] * (weight.size(static_cast<int64_t>(i) + 2) - 1);
    if (both % 2 != 0) return std::nullopt;
    convolution.padding[i] = both / 2;
  }
  return convolution;
}

/// The window that our kernels need, if the convolution has one.
std::optional<Window> window_of(const Convolution& convolution, const Tensor& weight,
                                const Shape& from, const Shape& to) {
  if (weight.dim() != 4 || from[0] != 1) return std::nullopt;
  const int64_t size = weight.size(2);
  const int64_t stride = convolution.stride[0];
  const int64_t pad = convolution.padding[0];
  const bool fits = !convolution.transposed && convolution.groups == 1 && weight.size(3) == size &&
                    convolution.dilation == Shape{1, 1} && convolution.stride[1] == stride &&
                    convolution.padding[1] == pad && stride <= size && from[2] == stride * to[2] &&
                    from[3] == stride * to[3];
  if (!fits) return std::nullopt;
  return Window{.stride = stride, .pad_before = pad, .pad_after = pad};
}

/// LibTorch's, for any number of axes, groups and dilations.
Rearrange::Maps general(const Convolution& c, const Tensor& weight, const Shape& from) {
  return {.apply =
              [=](const Tensor& x) {
                return at::convolution(x.flatten(0, 1), weight, {}, c.stride, c.padding, c.dilation,
                                       c.transposed, c.output_padding, c.groups)
                    .unflatten(0, {x.size(0), -1});
              },
          .transpose =
              [=](const Tensor& u) {
                Shape shape = from;
                shape[0] *= u.size(0);
                return std::get<0>(at::convolution_backward(
                                       u.flatten(0, 1), at::empty(shape, u.options()), weight,
                                       std::nullopt, c.stride, c.padding, c.dilation, c.transposed,
                                       c.output_padding, c.groups, {true, false, false}))
                    .unflatten(0, {u.size(0), -1});
              }};
}

bool convolve(Lowering& graph, const Operation& operation) {
  const Term& x = term_of(operation, 0);
  const Shape from = graph.shape(x);
  const Shape to = graph.shape(operation.results[0]);
  const auto weights = fixed_weights(graph, operation, to[1]);
  if (!weights || weights->weight.dim() != std::ssize(from)) return false;
  const auto convolution = convolution_of(graph, operation, weights->weight);
  if (!convolution) return false;
  Shape by_channel(to.size(), 1);
  by_channel[1] = to[1];

  const auto window = window_of(*convolution, weights->weight, from, to);
  if (!window) {
    const Value bias = graph.context(
        [bias = weights->bias.view(by_channel)](const Values& /*values*/) { return bias; });
    return graph.define(
        operation,
        graph.add<Sum>(
            {graph.map(graph.value(x), general(*convolution, weights->weight, from)), bias}));
  }

  // The kernel adds a residual, or a constant for each channel, as it writes.
  std::vector<Value> inputs{graph.map(graph.value(x), Rearrange::channels_last(from))};
  const auto next = window->stride == 1 ? graph.follower(operation, "add") : std::nullopt;
  const Operation* last = &operation;
  if (next && graph.is_ready(next->other)) {
    if (graph.varies(next->other)) {
      inputs.push_back(graph.map(graph.value(next->other, to), Rearrange::channels_last(to)));
    } else if (graph.shape(next->other) == by_channel) {
      inputs.push_back(graph.context([added = graph.constant(next->other)](const Values& values) {
        return added(values).reshape({1, 1, 1, -1});
      }));
    }
    if (inputs.size() > 1) last = next->operation;
  }
  return graph.define(*last, graph.map(graph.add<Linear>(inputs, *weights, *window),
                                       Rearrange::transposed(Rearrange::channels_last(to))));
}

/// [B, heads…, positions, c] to [B, positions, heads·c]. Those of a projection are so already.
Rearrange::Maps joined_heads(const Shape& shape) {
  const int64_t positions = shape[shape.size() - 2];
  return {
      .apply =
          [=](const Tensor& x) {
            return x.reshape({x.size(0), -1, positions, shape.back()}).transpose(1, 2).flatten(2);
          },
      .transpose =
          [=](const Tensor& x) {
            Shape whole = shape;
            whole.insert(whole.begin(), x.size(0));
            return x.unflatten(2, {-1, shape.back()}).transpose(1, 2).reshape(whole);
          }};
}

/// As [1, heads or 1, queries or 1, keys], to add to the scores.
Constant mask_of(Lowering& graph, const Operation& operation, const Shape& heads, int64_t queries,
                 int64_t keys) {
  constexpr float kNever = -std::numeric_limits<float>::infinity();
  if (graph.option(operation, 5).toBool())
    return [=](const Values&) { return at::full({1, 1, queries, keys}, kNever).triu(1); };
  if (!term_of(operation, 3).slot) return nullptr;
  const bool chooses = graph.option(operation, 3).toTensor().scalar_type() == at::kBool;
  return [=, given = graph.constant(term_of(operation, 3))](const Values& values) {
    const Tensor mask = at::atleast_2d(chooses ? given(values).log() : given(values));
    Shape shape = heads;
    shape.insert(shape.end(), {mask.size(-2), keys});
    return mask.expand(shape).reshape({1, -1, mask.size(-2), keys});
  };
}

bool attend(Lowering& graph, const Operation& operation) {
  const Shape q = graph.shape(term_of(operation, 0));
  const Shape heads(q.begin(), q.end() - 2);
  const auto has_those_heads = [&](size_t i) {
    const Shape shape = graph.shape(term_of(operation, i));
    return Shape(shape.begin(), shape.end() - 2) == heads;
  };
  if (!has_those_heads(1) || !has_those_heads(2) || graph.varies(term_of(operation, 3)))
    return false;

  const IValue scale = graph.option(operation, 6);
  const Attention::Options options{.heads = c10::multiply_integers(heads),
                                   .scale = scale.isNone() ? 0 : scale.toDouble(),
                                   .constant_keys = !graph.varies(term_of(operation, 1)) &&
                                                    !graph.varies(term_of(operation, 2))};
  std::vector<Value> inputs;
  for (size_t i = 0; i < 3; ++i) {
    const Term& term = term_of(operation, i);
    const Rearrange::Maps join = joined_heads(graph.shape(term));
    inputs.push_back(i > 0 && options.constant_keys
                         ? graph.context([join, x = graph.constant(term)](const Values& values) {
                             return join.apply(x(values).unsqueeze(0));
                           })
                         : graph.map(graph.value(term, graph.shape(term)), join));
  }
  const int64_t keys = graph.shape(term_of(operation, 1))[heads.size()];
  if (Constant mask = mask_of(graph, operation, heads, q[heads.size()], keys))
    inputs.push_back(graph.context(std::move(mask)));
  return graph.define(
      operation, graph.map(graph.add<Attention>(inputs, options),
                           Rearrange::transposed(joined_heads(graph.shape(operation.results[0])))));
}

}  // namespace

Rules product_rules() {
  return {{"conv1d", convolve},
          {"conv2d", convolve},
          {"conv3d", convolve},
          {"conv_transpose1d", convolve},
          {"conv_transpose2d", convolve},
          {"conv_transpose3d", convolve},
          {"linear", linear},
          {"matmul", linear},
          {"mm", linear},
          {"scaled_dot_product_attention", attend}};
}

}  // namespace dgprobe::exported
