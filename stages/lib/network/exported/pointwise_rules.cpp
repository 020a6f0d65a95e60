#include "stages/lib/network/exported/pointwise_rules.hpp"

#include "stages/lib/network/layers/pointwise.hpp"

namespace dgprobe::exported {
namespace {

using Value = Lowering::Value;

Value scaled(Lowering& graph, Value x, double factor) {
  return factor == 1 ? x : graph.map(x, Rearrange::scale(factor, 0));
}

/// A term that varies is broadcast to the result's shape, and a constant does that by itself.
Value operand(Lowering& graph, const Term& term, const Shape& shape) {
  return graph.varies(term) ? graph.value(term, shape) : graph.operand(term);
}

bool sum(Lowering& graph, const Operation& operation) {
  const Shape shape = graph.shape(operation.results[0]);
  const double alpha = graph.option(operation, 2).toScalar().toDouble();
  std::array factors{1.0, kind_of(operation) == "add" ? alpha : -alpha};
  if (operation.name == "rsub") std::swap(factors[0], factors[1]);
  std::vector<Value> inputs;
  for (size_t i = 0; i < 2; ++i) {
    const Term& term = term_of(operation, i);
    inputs.insert(graph.varies(term) ? inputs.begin() : inputs.end(),
                  scaled(graph, operand(graph, term, shape), factors.at(i)));
  }
  return graph.define(operation, graph.add<Sum>(inputs));
}

bool multiply(Lowering& graph, const Operation& operation) {
  const Shape shape = graph.shape(operation.results[0]);
  Term a = term_of(operation, 0);
  Term b = term_of(operation, 1);
  if (!graph.varies(a)) std::swap(a, b);
  const Value x = graph.value(a, shape);
  if (graph.varies(b)) return graph.define(operation, graph.add<Gate>({x, graph.value(b, shape)}));
  if (const auto next = graph.follower(operation, "add"); next && graph.is_ready(next->other)) {
    return graph.define(*next->operation, graph.add<Product>({x, operand(graph, next->other, shape),
                                                              graph.operand(b)}));
  }
  return graph.define(operation, graph.add<Product>({x, graph.operand(b)}));
}

bool divide(Lowering& graph, const Operation& operation) {
  if (operation.arguments.size() != 2) return false;
  const Shape shape = graph.shape(operation.results[0]);
  const Term& b = term_of(operation, 1);
  const Value x = graph.value(term_of(operation, 0), shape);
  if (!graph.varies(b)) {
    const Value factor =
        graph.context([b = graph.constant(b)](const Values& values) { return 1 / b(values); });
    return graph.define(operation, graph.add<Product>({x, factor}));
  }
  const Value factor = graph.add<Activation>({graph.value(b, shape)}, at::reciprocal);
  return graph.define(operation, graph.add<Gate>({x, factor}));
}

template <Activation::Kind kKind>
bool activate(Lowering& graph, const Operation& operation) {
  const bool by_tanh =
      kKind == Activation::Kind::gelu && graph.option(operation, 1).toStringView() == "tanh";
  return graph.define(operation,
                      graph.add<Activation>({graph.value(term_of(operation, 0))},
                                            by_tanh ? Activation::Kind::gelu_by_tanh : kKind));
}

}  // namespace

Rules pointwise_rules() {
  using enum Activation::Kind;
  return {{"add", sum},
          {"div", divide},
          {"gelu", activate<gelu>},
          {"mul", multiply},
          {"relu", activate<relu>},
          {"rsub", sum},
          {"silu", activate<silu>},
          {"sub", sum}};
}

}  // namespace dgprobe::exported
