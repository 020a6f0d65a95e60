#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "stages/lib/network/weights.hpp"

namespace dgprobe {

/// What a network is told of a point besides its noise level, such as a class or a prompt's
/// embedding. The tensors are in single precision, and have no batch axis.
using Condition = NamedTensors;

/// One of the tensors that a network takes as its condition.
struct ConditionInput {
  std::string name;
  std::vector<int64_t> shape{};
  bool is_whole = false;

  [[nodiscard]] bool is_class() const { return is_whole && c10::multiply_integers(shape) == 1; }
};

struct MissingCondition : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// The tensor as [rows, shape…], under the name of the input that it is for. A name may leave out
/// the start that torch.export gives the members of a dictionary, and may be "class".
std::pair<std::string, Tensor> match_condition(const std::vector<ConditionInput>& inputs,
                                               const std::string& name, const Tensor& values);

/// `first`, and then whatever else `second` has.
inline Condition merged(Condition first, const Condition& second) {
  first.insert_range(second);
  return first;
}

/// Throws MissingCondition unless there is a tensor for each input.
void require_condition(const std::vector<ConditionInput>& inputs, const Condition& condition);

}  // namespace dgprobe
