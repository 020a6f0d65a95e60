#include "stages/lib/network/exported/program.hpp"

#include <ATen/ScalarOps.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <regex>
#include <stdexcept>

namespace dgprobe::exported {
namespace {

/// Sizes are far below 2⁵³, so double precision holds them exactly.
using Arithmetic = double (*)(double, double);

const std::map<std::string, Arithmetic>& arithmetic() {
  static const std::map<std::string, Arithmetic> table{
      {"int.add", [](double a, double b) { return a + b; }},
      {"int.sub", [](double a, double b) { return a - b; }},
      {"int.mul", [](double a, double b) { return a * b; }},
      {"int.neg", [](double a, double) { return -a; }},
      {"int.pow", [](double a, double b) { return std::pow(a, b); }},
      {"int.truediv", [](double a, double b) { return a / b; }},
      {"int.floordiv", [](double a, double b) { return std::floor(a / b); }},
      {"int.mod", [](double a, double b) { return a - (b * std::floor(a / b)); }},
      {"int.sym_max", [](double a, double b) { return std::max(a, b); }},
      {"int.sym_min", [](double a, double b) { return std::min(a, b); }},
      {"int.sym_float", [](double a, double) { return a; }},
      {"int.sym_int", [](double a, double) { return std::trunc(a); }},
      {"int.trunc", [](double a, double) { return std::trunc(a); }},
      {"int.floor", [](double a, double) { return std::floor(a); }},
      {"int.ceil", [](double a, double) { return std::ceil(a); }}};
  return table;
}

IValue calculate(const Operation& operation, c10::function_ref<IValue(Slot)> value_of) {
  std::array<double, 2> operands{};
  for (size_t i = 0; i < std::min(operands.size(), operation.arguments.size()); ++i) {
    const Term& term = operation.arguments[i].terms.at(0);
    operands.at(i) = (term.slot ? value_of(*term.slot) : term.literal).toScalar().toDouble();
  }
  const double result = arithmetic().at(operation.name)(operands[0], operands[1]);
  if (result == std::trunc(result) && std::abs(result) < 0x1p53)
    return static_cast<int64_t>(result);
  return result;
}

/// Python passes a number for a tensor, and a whole number for a real one.
IValue converted(IValue value, const c10::TypePtr& type) {
  if (type->kind() == c10::TypeKind::OptionalType)
    return value.isNone() ? value : converted(value, type->containedType(0));
  if (type->kind() == c10::TypeKind::TensorType && value.isScalar())
    return at::native::wrapped_scalar_tensor(value.toScalar());
  if (type->kind() == c10::TypeKind::FloatType) return value.toScalar().toDouble();
  return value;
}

bool is_pure(const std::string& name, const c10::OperatorHandle& handle) {
  // PyTorch's private operations may skip the checks of their bounds.
  static const std::regex allowed(
      "_(to_copy|unsafe_view|(log_|safe_)?softmax|weight_norm|conj|fft_[rc]2[rc]|"
      "native_batch_norm_legit_no_training|adaptive_avg_pool[23]d|upsample_[a-z123_]+)");
  static const std::regex refused(
      "_.*|from_file|set_?|set_data|resize.*|.*backward.*|.*sparse.*|(mkldnn|cudnn|miopen|fbgemm)_."
      "*|"
      "pin_memory|record_stream|(new_)?empty.*_strided");
  // These draw only in training, which the reader refuses.
  static const std::regex idle(
      ".*dropout_?|scaled_dot_product_attention|rrelu_?|gru|lstm|rnn_(tanh|relu)");
  if (std::regex_match(name, refused) && !std::regex_match(name, allowed)) return false;
  const auto& arguments = handle.schema().arguments();
  const bool writes_elsewhere = std::ranges::any_of(arguments, [&](const c10::Argument& argument) {
    return &argument != arguments.data() && argument.alias_info() &&
           argument.alias_info()->isWrite();
  });
  return !writes_elsewhere &&
         (!handle.hasTag(at::Tag::nondeterministic_seeded) || std::regex_match(name, idle));
}

}  // namespace

std::vector<Slot> Operation::inputs() const {
  std::vector<Slot> slots;
  for (const Argument& each : arguments) {
    for (const Term& term : each.terms) {
      if (term.slot) slots.push_back(*term.slot);
    }
  }
  return slots;
}

std::optional<Slot> Operation::self() const {
  if (arguments.empty() || arguments[0].is_list) return std::nullopt;
  return arguments[0].terms[0].slot;
}

bool Operation::aliases() const {
  return handle && self() && handle->schema().arguments()[0].alias_info() != nullptr;
}

bool Operation::writes() const {
  return handle && aliases() && handle->schema().arguments()[0].alias_info()->isWrite();
}

IValue Operation::argument(size_t i, c10::function_ref<IValue(Slot)> value_of) const {
  const auto get = [&](const Term& term) {
    return term.slot ? value_of(*term.slot) : term.literal;
  };
  if (!handle) throw std::logic_error("arithmetic has no schema");
  const c10::Argument& formal = handle->schema().arguments().at(i);
  const Argument& given = arguments.at(i);
  c10::TypePtr type = formal.type();
  if (type->kind() == c10::TypeKind::OptionalType) type = type->containedType(0);
  std::vector<Term> terms = given.terms;
  if (!given.is_list) {
    IValue value = get(terms[0]);
    // One number may stand for a list, as a stride does.
    if (type->kind() != c10::TypeKind::ListType || !value.isInt())
      return converted(std::move(value), formal.type());
    terms.assign(static_cast<size_t>(formal.N().value_or(1)), terms[0]);
  }
  TORCH_CHECK(type->kind() == c10::TypeKind::ListType, name, " takes no list as ", formal.name());
  const c10::impl::GenericList list(type->containedType(0));
  for (const Term& term : terms) list.push_back(converted(get(term), type->containedType(0)));
  return list;
}

Values Operation::call(c10::function_ref<IValue(Slot)> value_of, at::Device device) const {
  if (!handle) return {calculate(*this, value_of)};
  Values stack;
  for (size_t i = 0; i < arguments.size(); ++i) {
    stack.push_back(argument(i, value_of));
    if (stack.back().isDevice()) stack.back() = device;
  }
  handle->callBoxed(stack);
  Values flat;
  for (const IValue& value : stack) {
    if (value.isTensorList()) {
      flat.append_range(value.toListRef());
    } else {
      flat.push_back(value);
    }
  }
  TORCH_CHECK(flat.size() == results.size(), name, " gives ", flat.size(), " results");
  return flat;
}

void Operation::run(Values& values, at::Device device) const {
  const Values found = call([&](Slot slot) { return values[slot]; }, device);
  for (size_t i = 0; i < results.size(); ++i) values[results[i]] = found.at(i);
}

Tensor Program::run(const std::vector<Tensor>& arguments,
                    const std::function<void(Slot, const IValue&)>& watch) const {
  std::vector<const Operation*> last_reader(values.size());
  for (const Operation& operation : operations) {
    for (const Slot slot : operation.inputs()) last_reader[slot] = &operation;
  }
  Values state = values;
  for (size_t i = 0; i < inputs.size(); ++i) {
    state[inputs[i].slot] = arguments.at(i).clone(at::MemoryFormat::Contiguous);
    if (watch) watch(inputs[i].slot, state[inputs[i].slot]);
  }
  for (const Operation& operation : operations) {
    operation.run(state, device);
    for (const Slot slot : operation.results) {
      if (watch) watch(slot, state[slot]);
    }
    for (const Slot slot : operation.inputs()) {
      if (last_reader[slot] == &operation && slot != output) state[slot] = {};
    }
  }
  return state[output].toTensor();
}

Operation find_operation(const std::string& target) {
  static const std::regex aten(R"(torch\.ops\.aten\.(\w{1,99})\.(\w{1,99}))");
  static const std::regex python(R"((?:_operator|torch|math)\.(\w{1,99}))");
  std::smatch parts;
  if (std::regex_match(target, parts, python) && arithmetic().contains("int." + parts.str(1)))
    return {.name = "int." + parts.str(1)};
  if (std::regex_match(target, parts, aten)) {
    // The Jacobian is that of the function, whatever training was not to differentiate.
    const std::string name = parts.str(1).starts_with("detach") ? "alias" : parts.str(1);
    const auto handle = c10::Dispatcher::singleton().findSchema(
        {"aten::" + name, parts[2] == "default" ? "" : parts.str(2)});
    if (handle && is_pure(name, *handle)) return {.name = name, .handle = handle};
  }
  throw std::invalid_argument(fmt::format(
      "calls {:.200?}, which dgprobe does not run. It runs PyTorch's own operations on tensors, "
      "other than those that draw random numbers, branch on values or reach outside the program. "
      "If the network was in training mode, call eval() before you export it",
      target));
}

}  // namespace dgprobe::exported
