#include "stages/lib/network/exported/norm_rules.hpp"

#include <limits>

#include "stages/lib/network/layers/row_norm.hpp"
#include "stages/lib/network/layers/scale_shift.hpp"

namespace dgprobe::exported {
namespace {

using Value = Lowering::Value;

/// x·scale + shift for each of a norm's channels, as the product of all that has been met so far.
class Affine {
 public:
  /// `inner` is the number of axes after those of the channels.
  Affine(Lowering& graph, const Operation& norm, int64_t channels, size_t inner)
      : graph_(graph), last_(&norm), channels_(channels), inner_(inner) {}

  /// Takes the norm's own weight or bias, if it has one.
  void take(const Term& term, bool multiplies) {
    if (term.slot) steps_.emplace_back(graph_.constant(term), multiplies);
  }

  /// Takes the products and sums that follow, while they are by a constant for each channel.
  void take_followers() {
    while (true) {
      const auto product = graph_.follower(*last_, "mul");
      const auto next = product ? product : graph_.follower(*last_, "add");
      if (!next || graph_.varies(next->other) || !is_by_channel(graph_.shape(next->other))) return;
      steps_.emplace_back(graph_.constant(next->other), product.has_value());
      advance(*next->operation);
    }
  }

  void advance(const Operation& next) {
    graph_.skip(*last_);
    last_ = &next;
  }
  [[nodiscard]] const Operation& last() const { return *last_; }

  /// x, the scale and the shift.
  std::vector<Value> inputs(Value x) { return {x, context(true), context(false)}; }

 private:
  [[nodiscard]] bool is_by_channel(const Shape& shape) const {
    const int64_t count = c10::multiply_integers(shape);
    return count == 1 || (count == channels_ && shape.size() > inner_ &&
                          shape[shape.size() - 1 - inner_] == count);
  }

  Value context(bool scale) {
    return graph_.context([scale, steps = steps_, channels = channels_](const Values& values) {
      Tensor result = at::full({channels}, scale ? 1.0F : 0.0F);
      for (const auto& [constant, multiplies] : steps) {
        const Tensor by = constant(values).flatten().cpu();
        if (multiplies || !scale) result = multiplies ? result * by : result + by;
      }
      return result;
    });
  }

  Lowering& graph_;
  const Operation* last_;
  int64_t channels_;
  size_t inner_;
  std::vector<std::pair<Constant, bool>> steps_;
};

bool only_first_varies(const Lowering& graph, const Operation& operation) {
  for (size_t i = 1; i < operation.arguments.size(); ++i) {
    if (!operation.arguments[i].is_list && graph.varies(term_of(operation, i))) return false;
  }
  return true;
}

bool group_norm(Lowering& graph, const Operation& operation) {
  const Shape shape = graph.shape(term_of(operation, 0));
  if (shape[0] != 1 || !only_first_varies(graph, operation)) return false;
  Affine affine(graph, operation, shape[1], shape.size() - 2);
  affine.take(term_of(operation, 2), true);
  affine.take(term_of(operation, 3), false);
  affine.take_followers();
  const auto silu = graph.follower(affine.last(), "silu");
  if (silu) affine.advance(*silu->operation);

  const Rearrange::Maps turn = Rearrange::channels_last(shape);
  const Value y =
      graph.add<ScaleShift>(affine.inputs(graph.map(graph.value(term_of(operation, 0)), turn)),
                            ScaleShift::Options{.groups = graph.option(operation, 1).toInt(),
                                                .epsilon = graph.option(operation, 4).toDouble(),
                                                .activation = {.silu = silu.has_value()}});
  return graph.define(affine.last(), graph.map(y, Rearrange::transposed(turn)));
}

bool row_norm(Lowering& graph, const Operation& operation) {
  if (!only_first_varies(graph, operation)) return false;
  const bool centres = operation.name == "layer_norm";
  const Shape shape = graph.shape(term_of(operation, 0));
  const Shape row = graph.option(operation, 1).toIntVector();
  Shape rows(shape.begin(), shape.end() - std::ssize(row));
  rows.push_back(c10::multiply_integers(row));
  Affine affine(graph, operation, rows.back(), 0);
  affine.take(term_of(operation, 2), true);
  if (centres) affine.take(term_of(operation, 3), false);
  affine.take_followers();

  const IValue epsilon = graph.option(operation, centres ? 4 : 3);
  const Value y = graph.add<RowNorm>(
      affine.inputs(graph.reshape(graph.value(term_of(operation, 0)), shape, rows)), centres,
      epsilon.isNone() ? std::numeric_limits<float>::epsilon() : epsilon.toDouble());
  return graph.define(affine.last(), graph.reshape(y, rows, shape));
}

}  // namespace

Rules norm_rules() {
  return {{"group_norm", group_norm}, {"layer_norm", row_norm}, {"rms_norm", row_norm}};
}

}  // namespace dgprobe::exported
