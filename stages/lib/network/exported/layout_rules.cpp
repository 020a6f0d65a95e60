#include "stages/lib/network/exported/layout_rules.hpp"

#include <algorithm>
#include <numeric>

#include "stages/lib/network/layers/pointwise.hpp"

namespace dgprobe::exported {
namespace {

using Value = Lowering::Value;
using Steps = std::vector<Rearrange::Maps>;

/// A view that has every value of a contiguous tensor is that tensor reshaped, and then permuted.
Steps as_permutation(const Tensor& whole, const Tensor& view) {
  if (view.is_contiguous()) return {Rearrange::reshape(whole.sizes().vec(), view.sizes().vec())};
  const Tensor order = at::tensor(view.strides()).argsort(/*stable=*/true, 0, /*descending=*/true);
  Shape stored;
  Shape back(static_cast<size_t>(view.dim()));
  for (int64_t i = 0; i < view.dim(); ++i) {
    stored.push_back(view.size(order[i].item<int64_t>()));
    back[order[i].item<int64_t>()] = i;
  }
  Steps steps;
  if (stored != whole.sizes()) steps.push_back(Rearrange::reshape(whole.sizes().vec(), stored));
  steps.push_back(Rearrange::permute(back));
  return steps;
}

/// Empty unless the view is a range along one axis, which it may have lost if that is one value.
Steps as_range(const Tensor& whole, const Tensor& view) {
  for (int64_t axis = 0; axis < whole.dim(); ++axis) {
    const int64_t first = view.storage_offset() / whole.stride(axis);
    const int64_t length = view.numel() * whole.size(axis) / whole.numel();
    if (length == 0 || first + length > whole.size(axis)) continue;
    const Tensor range = whole.narrow(axis, first, length);
    if (!range.squeeze().is_set_to(view.squeeze())) continue;
    return {Rearrange::narrow(axis, first, length, whole.size(axis)),
            Rearrange::reshape(range.sizes().vec(), view.sizes().vec())};
  }
  return {};
}

/// What a view does shows in its strides, so one rule serves transpose, chunk, einsum and the rest.
bool view(Lowering& graph, const Operation& operation, const Term& x,
          const std::function<Values(const Tensor&)>& function) {
  const Tensor whole = at::empty(graph.shape(x));
  std::vector<Steps> results;
  for (const IValue& result : function(whole)) {
    const Tensor& part = result.toTensor();
    if (!part.is_alias_of(whole)) return false;
    results.push_back(part.numel() == whole.numel() && part.is_non_overlapping_and_dense()
                          ? as_permutation(whole, part)
                          : as_range(whole, part));
    if (results.back().empty()) return false;
  }
  for (size_t i = 0; i < results.size(); ++i) {
    Value y = graph.value(x);
    for (const Rearrange::Maps& step : results[i]) y = graph.map(y, step);
    graph.define(operation.results[i], y);
  }
  return true;
}

bool unary(Lowering& graph, const Operation& operation) {
  const auto function = graph.as_function(operation);
  if (!function || !operation.handle) return false;
  Term x;
  for (const Slot slot : operation.inputs()) {
    if (graph.varies({.slot = slot})) x.slot = slot;
  }
  if ((operation.aliases() && !operation.writes()) ||
      (operation.name == "einsum" && operation.inputs().size() == 1))
    return view(graph, operation, x, function);
  if (!operation.handle->hasTag(at::Tag::pointwise) || operation.results.size() != 1 ||
      graph.shape(operation.results[0]) != graph.shape(x))
    return false;
  return graph.define(operation,
                      graph.add<Activation>({graph.value(x)}, [function](const Tensor& v) {
                        return function(v)[0].toTensor();
                      }));
}

bool reshape(Lowering& graph, const Operation& operation) {
  const Term& x = term_of(operation, 0);
  return graph.define(
      operation, graph.reshape(graph.value(x), graph.shape(x), graph.shape(operation.results[0])));
}

bool expand(Lowering& graph, const Operation& operation) {
  return graph.define(operation,
                      graph.value(term_of(operation, 0), graph.shape(operation.results[0])));
}

/// One that skips values. Any other is a view like the rest.
bool stride(Lowering& graph, const Operation& operation) {
  const int64_t step = graph.option(operation, 4).toInt();
  if (step == 1) return false;
  const Shape shape = graph.shape(term_of(operation, 0));
  const int64_t axis =
      1 + c10::maybe_wrap_dim(graph.option(operation, 1).toInt(), std::ssize(shape));
  const auto part = [=, first = graph.option(operation, 2).toOptional<int64_t>(),
                     end = graph.option(operation, 3).toOptional<int64_t>()](const Tensor& x) {
    return x.slice(axis, first, end, step);
  };
  const auto spread = [=](const Tensor& u) {
    Shape whole = u.sizes().vec();
    whole[axis] = shape[axis - 1];
    Tensor y = at::zeros(whole, u.options());
    part(y).copy_(u);
    return y;
  };
  return graph.define(operation, graph.map(graph.value(term_of(operation, 0)),
                                           {.apply = part, .transpose = spread}));
}

bool join(Lowering& graph, const Operation& operation) {
  const Shape whole = graph.shape(operation.results[0]);
  const int64_t axis = c10::maybe_wrap_dim(graph.option(operation, 1).toInt(), std::ssize(whole));
  std::vector<Value> parts;
  Shape lengths;
  for (const Term& term : operation.arguments[0].terms) {
    const Shape own = graph.shape(term);
    if (c10::multiply_integers(own) == 0) continue;
    Shape shape = own;
    if (operation.name == "stack") shape.insert(shape.begin() + axis, 1);
    parts.push_back(graph.reshape(graph.value(term, own), own, shape));
    lengths.push_back(shape[axis]);
  }
  return graph.define(operation, graph.add<Concatenate>(parts, lengths, axis + 1));
}

bool pad(Lowering& graph, const Operation& operation) {
  const IValue fill = graph.option(operation, operation.arguments.size() - 1);
  if ((operation.name == "pad" && graph.option(operation, 2).toStringView() != "constant") ||
      (!fill.isNone() && !fill.toScalar().equal(0)))
    return false;
  const Shape widths = graph.option(operation, 1).toIntVector();
  if (std::ranges::any_of(widths, [](int64_t width) { return width < 0; })) return false;
  const Shape shape = graph.shape(term_of(operation, 0));
  Value y = graph.value(term_of(operation, 0));
  for (size_t i = 0; i + 1 < widths.size(); i += 2) {
    const int64_t axis = std::ssize(shape) - 1 - static_cast<int64_t>(i / 2);
    const int64_t whole = widths[i] + shape[axis] + widths[i + 1];
    if (whole == shape[axis]) continue;
    y = graph.map(y, Rearrange::transposed(Rearrange::narrow(axis, widths[i], shape[axis], whole)));
  }
  return graph.define(operation, y);
}

bool reduce(Lowering& graph, const Operation& operation) {
  const Shape shape = graph.shape(term_of(operation, 0));
  const IValue axes = graph.option(operation, 1);
  if (!axes.isIntList() || axes.toListRef().empty() || shape.empty()) return false;
  Shape kept = shape;
  for (const int64_t axis : axes.toIntVector())
    kept[c10::maybe_wrap_dim(axis, std::ssize(shape))] = 1;
  Value y = graph.map(graph.value(term_of(operation, 0)),
                      Rearrange::transposed(Rearrange::expand(kept, shape)));
  if (operation.name == "mean") {
    y = graph.map(y, Rearrange::scale(static_cast<double>(c10::multiply_integers(kept)) /
                                          static_cast<double>(c10::multiply_integers(shape)),
                                      0));
  }
  return graph.define(operation, graph.reshape(y, kept, graph.shape(operation.results[0])));
}

bool upsample(Lowering& graph, const Operation& operation) {
  const Shape from = graph.shape(term_of(operation, 0));
  if (from[0] != 1 ||
      graph.shape(operation.results[0]) != Shape{1, from[1], 2 * from[2], 2 * from[3]})
    return false;
  const Value x = graph.map(graph.value(term_of(operation, 0)), Rearrange::channels_last(from));
  return graph.define(operation, graph.map(graph.map(x, Rearrange::upsample()),
                                           Rearrange::transposed(Rearrange::channels_last(
                                               graph.shape(operation.results[0])))));
}

}  // namespace

Rules layout_rules() {
  return {{"", unary},         {"_unsafe_view", reshape}, {"cat", join},
          {"concat", join},    {"concatenate", join},     {"constant_pad_nd", pad},
          {"expand", expand},  {"expand_as", expand},     {"mean", reduce},
          {"pad", pad},        {"reshape_as", reshape},   {"slice", stride},
          {"stack", join},     {"sum", reduce},           {"upsample_nearest2d", upsample},
          {"view_as", reshape}};
}

}  // namespace dgprobe::exported
