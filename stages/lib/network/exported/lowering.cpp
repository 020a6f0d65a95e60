#include "stages/lib/network/exported/lowering.hpp"

#include <algorithm>

#include "stages/lib/network/layers/fallback.hpp"

namespace dgprobe::exported {
namespace {

/// The operation with its fixed values as literals, so that it needs nothing else of the trace.
Operation bound(Operation operation, const Trace& trace) {
  for (Argument& argument : operation.arguments) {
    for (Term& term : argument.terms) {
      if (term.slot && trace.sources[*term.slot] == Source::weights)
        term = {.literal = trace.values[*term.slot]};
    }
  }
  return operation;
}

/// Leaves its operands as they are.
Values call_on(const Operation& operation, const std::vector<Slot>& slots,
               const Tensors& operands) {
  return operation.call(
      [&](Slot slot) -> IValue {
        const Tensor& x = operands.at(std::ranges::find(slots, slot) - slots.begin());
        return operation.writes() && slot == operation.self() ? x.clone() : x;
      },
      operands.front().device());
}

void rename_inputs(Operation& operation, const std::map<Slot, Slot>& names) {
  for (Argument& argument : operation.arguments) {
    for (Term& term : argument.terms) {
      if (term.slot && names.contains(*term.slot)) term.slot = names.at(*term.slot);
    }
  }
}

}  // namespace

Tensors Prelude::run(const Tensors& arguments) const {
  Values state = values;
  for (size_t i = 0; i < inputs.size(); ++i) state[inputs[i]] = arguments.at(i).clone();
  for (const Operation& operation : operations) operation.run(state, device);
  // The graph's own first context is not used.
  Tensors contexts{at::empty({0})};
  for (const Constant& constant : constants) contexts.push_back(constant(state));
  return contexts;
}

Lowering::Lowering(const Program& program, const Trace& trace)
    : trace_(trace), output_(program.output) {
  prelude_->values.resize(program.values.size());
  prelude_->device = program.device;
  for (size_t i = 1; i < program.inputs.size(); ++i)
    prelude_->inputs.push_back(program.inputs[i].slot);

  std::map<Slot, Slot> same;
  for (Operation operation : program.operations) {
    if (trace.source_of(operation) == Source::context) {
      for (const Slot slot : operation.inputs()) prelude_->values[slot] = trace.values[slot];
      prelude_->operations.push_back(operation);
    }
    if (trace.source_of(operation) != Source::x) continue;
    rename_inputs(operation, same);
    if (changes_nothing(operation)) {
      same[operation.results[0]] = operation.self().value_or(0);
    } else {
      operations_.push_back(std::move(operation));
    }
  }
  if (same.contains(output_)) output_ = same.at(output_);
  for (const Operation& operation : operations_) {
    for (const Slot slot : operation.inputs()) readers_[slot].push_back(&operation);
  }
}

Lowered Lowering::lower(const Program& program, const Trace& trace, const Rules& rules) {
  Lowering self(program, trace);
  const auto flat = [&](Slot slot) { return Shape{c10::multiply_integers(trace.shape(slot))}; };
  const Slot x = program.inputs.front().slot;
  self.define(x, self.reshape(LayerGraph::kInput, flat(x), trace.shape(x)));

  std::set<std::string> fallbacks;
  for (const Operation& operation : self.operations_) {
    if (self.skipped_.contains(&operation) || self.values_.contains(operation.results[0])) continue;
    const auto rule = rules.find(std::string(kind_of(operation)));
    if (self.is_single_precision(operation) &&
        ((rule != rules.end() && rule->second(self, operation)) || rules.at("")(self, operation)))
      continue;
    fallbacks.insert(operation.name);
    self.fall_back(operation);
  }
  const Shape shape = trace.shape(self.output_);
  self.map(self.value({.slot = self.output_}, shape),
           Rearrange::reshape(shape, flat(self.output_)));
  return {.graph = self.graph_, .prelude = self.prelude_, .fallbacks = fallbacks};
}

bool Lowering::is_single_precision(const Operation& operation) const {
  const auto is_single = [&](Slot slot) {
    const IValue& example = trace_.values[slot];
    return !trace_.varies(slot) || (example.isTensor() && example.toTensor().numel() > 0 &&
                                    example.toTensor().scalar_type() == at::kFloat);
  };
  return std::ranges::all_of(operation.inputs(), is_single) &&
         std::ranges::all_of(operation.results, is_single);
}

bool Lowering::changes_nothing(const Operation& operation) const {
  static const std::set<std::string_view> copies{
      "_to_copy",        "alias",   "clone", "contiguous", "dropout", "expand",
      "feature_dropout", "reshape", "slice", "to",         "type_as", "view"};
  const std::optional<Slot> self = operation.self();
  if (!self || !trace_.varies(*self) || !is_single_precision(operation) ||
      shape(*self) != shape(operation.results[0]))
    return false;
  const std::string_view kind = kind_of(operation);
  if ((kind == "mul" || kind == "div") && operation.arguments.size() == 2) {
    const IValue& factor = term_of(operation, 1).literal;
    return factor.isScalar() && factor.toScalar().equal(1);
  }
  return copies.contains(kind);
}

void Lowering::fall_back(const Operation& operation) {
  const Operation alone = bound(operation, trace_);
  std::vector<Slot> slots = alone.inputs();
  std::ranges::sort(slots);
  slots.erase(std::ranges::unique(slots).begin(), slots.end());
  const size_t varying = slots.size() - std::ranges::stable_partition(slots, [&](Slot slot) {
                                          return trace_.varies(slot);
                                        }).size();
  std::vector<Value> inputs;
  inputs.reserve(slots.size());
  for (const Slot slot : slots) {
    inputs.push_back(trace_.varies(slot) ? values_.at(slot) : context([slot](const Values& values) {
      return values[slot].toTensor();
    }));
  }
  for (size_t i = 0; i < operation.results.size(); ++i) {
    const Slot result = operation.results[i];
    if (result != output_ && !readers_.contains(result)) continue;
    const auto function = [alone, slots, i](const Tensors& operands) {
      return call_on(alone, slots, operands)[i].toTensor();
    };
    define(result, add<Fallback>(inputs, function, varying));
  }
}

IValue Lowering::option(const Operation& operation, size_t i) const {
  return operation.argument(i, [&](Slot slot) { return trace_.values[slot]; });
}

std::optional<IValue> Lowering::fixed(const Operation& operation, size_t i) const {
  for (const Term& term : operation.arguments.at(i).terms) {
    if (term.slot && trace_.sources[*term.slot] != Source::weights) return std::nullopt;
  }
  return option(operation, i);
}

Shape Lowering::shape(const Term& term) const {
  return term.slot && trace_.values[*term.slot].isTensor() ? shape(*term.slot) : Shape();
}

std::optional<Lowering::Follower> Lowering::follower(const Operation& operation,
                                                     std::string_view kind) const {
  const Slot slot = operation.results[0];
  const auto found = readers_.find(slot);
  if (slot == output_ || found == readers_.end() || found->second.size() != 1) return std::nullopt;
  const Operation& next = *found->second.front();
  if (kind_of(next) != kind || !is_single_precision(next) ||
      shape(next.results[0]) != shape(slot) ||
      (kind == "add" && !option(next, 2).toScalar().equal(1)))
    return std::nullopt;
  if (next.arguments.size() == 1) return Follower{.operation = &next};
  return Follower{.operation = &next, .other = term_of(next, next.self() == slot ? 1 : 0)};
}

std::function<Values(const Tensor&)> Lowering::as_function(const Operation& operation) const {
  const Operation alone = bound(operation, trace_);
  if (alone.inputs().size() != 1 || !trace_.varies(alone.inputs()[0])) return nullptr;
  return [alone, slots = alone.inputs()](const Tensor& x) { return call_on(alone, slots, {x}); };
}

Lowering::Value Lowering::value(const Term& term, const Shape& to) {
  if (!varies(term)) {
    return add<Repeat>({LayerGraph::kInput, context([to, x = constant(term)](const Values& values) {
                          return x(values).expand(to);
                        })});
  }
  Shape padded = shape(term);
  padded.insert(padded.begin(), to.size() - padded.size(), 1);
  const Value x = reshape(value(term), shape(term), padded);
  return padded == to ? x : map(x, Rearrange::expand(padded, to));
}

Constant Lowering::constant(const Term& term) {
  if (term.slot) prelude_->values[*term.slot] = trace_.values[*term.slot];
  return [term](const Values& values) {
    const IValue& x = term.slot ? values[*term.slot] : term.literal;
    return (x.isTensor() ? x.toTensor() : at::scalar_tensor(x.toScalar())).to(at::kFloat);
  };
}

Lowering::Value Lowering::context(Constant constant) {
  prelude_->constants.push_back(std::move(constant));
  return graph_->add_context();
}

bool Lowering::define(Slot slot, Value x) {
  values_[slot] = x;
  return true;
}

}  // namespace dgprobe::exported
