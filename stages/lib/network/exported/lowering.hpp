// From a program to a layer graph.
//
// The graph is that of one point. Each value that depends on x keeps the shape that it had in the
// trace, behind one more axis for the batch. So it does not matter where the program keeps its own
// batch, and constants broadcast as they did. Values also keep the order in memory that their layer
// gave them: a convolution's result is channels-first only as a view.
#pragma once

#include <set>

#include "stages/lib/network/exported/trace.hpp"
#include "stages/lib/network/layer_graph.hpp"
#include "stages/lib/network/layers/rearrange.hpp"

namespace dgprobe::exported {

/// A tensor that does not depend on x, from the values that the time and the condition give.
using Constant = std::function<Tensor(const Values&)>;

/// The part of a program that does not depend on x. LibTorch runs it, once for each time.
struct Prelude {
  Values values;
  std::vector<Slot> inputs;
  std::vector<Operation> operations;
  std::vector<Constant> constants;
  at::Device device = at::kCPU;

  /// The graph's contexts, for the program's arguments after x.
  [[nodiscard]] Tensors run(const Tensors& arguments) const;
};

class Lowering;

/// Adds the layers for an operation and returns true, or else adds nothing. It sees only operations
/// on single-precision values.
using Rule = bool (*)(Lowering&, const Operation&);
using Rules = std::map<std::string, Rule>;

struct Lowered {
  std::shared_ptr<const LayerGraph> graph;
  std::shared_ptr<const Prelude> prelude;
  /// The names of the operations that no rule took.
  std::set<std::string> fallbacks;
};

/// What a rule works with.
class Lowering {
 public:
  using Value = LayerGraph::Value;

  /// The rule under "" gets whatever the others do not take. The graph maps flat points to flat
  /// outputs.
  static Lowered lower(const Program& program, const Trace& trace, const Rules& rules);

  [[nodiscard]] Shape shape(Slot slot) const { return trace_.shape(slot); }
  /// Whether it is a value that depends on x, and whether the graph has that yet.
  [[nodiscard]] bool varies(const Term& term) const {
    return term.slot && trace_.varies(*term.slot);
  }
  [[nodiscard]] bool is_ready(const Term& term) const {
    return !varies(term) || values_.contains(term.slot.value_or(0));
  }
  /// An argument as it was in the trace, or nothing if it depends on more than the weights.
  [[nodiscard]] std::optional<IValue> fixed(const Operation& operation, size_t i) const;
  /// The same, for an argument that is no tensor.
  [[nodiscard]] IValue option(const Operation& operation, size_t i) const;
  /// That of a literal is empty.
  [[nodiscard]] Shape shape(const Term& term) const;
  struct Follower {
    const Operation* operation = nullptr;
    Term other{};  ///< What it adds or multiplies by.
  };
  /// The operation of this kind that alone reads the result and keeps its shape, for a rule to
  /// fuse.
  [[nodiscard]] std::optional<Follower> follower(const Operation& operation,
                                                 std::string_view kind) const;
  /// The operation as a function of its one operand that varies, if the others are fixed.
  [[nodiscard]] std::function<Values(const Tensor&)> as_function(const Operation& operation) const;

  /// A term that varies. With a shape, it is broadcast to that, and may also be a constant.
  [[nodiscard]] Value value(const Term& term) const { return values_.at(term.slot.value_or(0)); }
  Value value(const Term& term, const Shape& to);
  /// A term that does not vary, in single precision.
  Constant constant(const Term& term);
  Value context(Constant constant);
  /// Those that vary go to `add` as they are, and the others as contexts.
  Value operand(const Term& term) { return varies(term) ? value(term) : context(constant(term)); }

  template <class Kind, class... Arguments>
  Value add(std::vector<Value> inputs, Arguments&&... arguments) {
    return graph_->add<Kind>(std::move(inputs), std::forward<Arguments>(arguments)...);
  }
  Value map(Value x, Rearrange::Maps maps) { return add<Rearrange>({x}, std::move(maps)); }
  Value reshape(Value x, const Shape& from, const Shape& to) {
    return from == to ? x : map(x, Rearrange::reshape(from, to));
  }
  /// Gives a result its value. A rule that takes in later operations defines the last one's, and
  /// has the others skipped. It returns true, for the rule to return.
  bool define(Slot slot, Value x);
  bool define(const Operation& operation, Value x) { return define(operation.results.at(0), x); }
  void skip(const Operation& operation) { skipped_.insert(&operation); }

 private:
  Lowering(const Program& program, const Trace& trace);

  [[nodiscard]] bool is_single_precision(const Operation& operation) const;
  [[nodiscard]] bool changes_nothing(const Operation& operation) const;
  void fall_back(const Operation& operation);

  const Trace& trace_;
  /// Those that depend on x, less those that change nothing.
  std::vector<Operation> operations_;
  Slot output_;
  std::map<Slot, std::vector<const Operation*>> readers_;
  std::set<const Operation*> skipped_;
  std::map<Slot, Value> values_;
  std::shared_ptr<LayerGraph> graph_ = std::make_shared<LayerGraph>();
  std::shared_ptr<Prelude> prelude_ = std::make_shared<Prelude>();
};

/// The term of an argument that is no list.
inline const Term& term_of(const Operation& operation, size_t i) {
  return operation.arguments.at(i).terms.at(0);
}

/// Its name, without the mark of working in place.
inline std::string_view kind_of(const Operation& operation) {
  return std::string_view(operation.name)
      .substr(0, operation.name.size() - (operation.writes() ? 1 : 0));
}

}  // namespace dgprobe::exported
