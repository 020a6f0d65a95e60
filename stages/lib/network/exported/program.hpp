// What torch.export makes of a network: a list of ATen operations on numbered values.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe::exported {

using c10::IValue;
using Slot = size_t;
using Values = std::vector<IValue>;
using Shape = std::vector<int64_t>;

/// A value of the program, or else a literal.
struct Term {
  std::optional<Slot> slot{};
  IValue literal{};
};

struct Argument {
  std::vector<Term> terms;  ///< One, unless it is a list.
  bool is_list = false;
};

struct Operation {
  /// Such as "add", without "aten::" or the overload. Python's arithmetic on sizes is "int.add".
  std::string name;
  std::optional<c10::OperatorHandle> handle{};
  /// All that its schema has, in that order.
  std::vector<Argument> arguments{};
  /// A list of tensors has a slot for each.
  std::vector<Slot> results{};

  /// The slots that it reads.
  [[nodiscard]] std::vector<Slot> inputs() const;
  /// Of the first argument, if that is one value of the program.
  [[nodiscard]] std::optional<Slot> self() const;
  /// Whether it changes its first argument, and whether its results may share memory with that.
  [[nodiscard]] bool writes() const;
  [[nodiscard]] bool aliases() const;

  /// One argument, in the type that the schema asks for.
  [[nodiscard]] IValue argument(size_t i, c10::function_ref<IValue(Slot)> value_of) const;
  /// Gives a value for each of `results`. Whatever device it names, it gets `device`.
  [[nodiscard]] Values call(c10::function_ref<IValue(Slot)> value_of, at::Device device) const;
  void run(Values& values, at::Device device) const;
};

struct Program {
  struct Input {
    std::string name;
    Slot slot = 0;
    at::ScalarType type = at::kFloat;
    Shape shape{};  ///< For one point, and so with a batch of 1 if it has one.
    bool is_batched = false;
  };

  /// For each slot. Only the weights are set.
  Values values;
  std::vector<Input> inputs;
  std::vector<Operation> operations;
  Slot output = 0;
  int64_t most_batch = 1;
  /// A size depends on values, as that of `x[mask]` does.
  bool has_varying_sizes = false;
  at::Device device = at::kCPU;

  /// The inputs are not changed. Each value is let go after its last use, but `watch` sees it
  /// first.
  [[nodiscard]] Tensor run(const std::vector<Tensor>& arguments,
                           const std::function<void(Slot, const IValue&)>& watch = {}) const;
};

/// The operation that a graph calls `target`, without arguments. Refuses any that is not a function
/// of its arguments alone, so that a graph cannot reach files, processes or random numbers.
Operation find_operation(const std::string& target);

}  // namespace dgprobe::exported
