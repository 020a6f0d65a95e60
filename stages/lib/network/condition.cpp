#include "stages/lib/network/condition.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace dgprobe {
namespace {

std::string described(const std::vector<ConditionInput>& inputs) {
  std::vector<std::string> parts;
  parts.reserve(inputs.size());
  for (const ConditionInput& input : inputs) {
    parts.push_back(input.is_class() ? fmt::format("a class, {:?}", input.name)
                                     : fmt::format("{:?} of shape {}", input.name, input.shape));
  }
  return parts.empty() ? "no classes or other conditions"
                       : fmt::format("{}", fmt::join(parts, " and "));
}

const ConditionInput& input_for(const std::vector<ConditionInput>& inputs,
                                const std::string& name) {
  if (const auto same = std::ranges::find(inputs, name, &ConditionInput::name);
      same != inputs.end())
    return *same;
  const auto fits = [&](const ConditionInput& input) {
    return input.name.ends_with("_" + name) || (name == "class" && input.is_class());
  };
  if (std::ranges::count_if(inputs, fits) == 1) return *std::ranges::find_if(inputs, fits);
  throw std::invalid_argument(
      fmt::format("a condition {:?} was given, but the model takes {}", name, described(inputs)));
}

}  // namespace

std::pair<std::string, Tensor> match_condition(const std::vector<ConditionInput>& inputs,
                                               const std::string& name, const Tensor& values) {
  const ConditionInput& input = input_for(inputs, name);
  const Tensor rows = values.dim() <= std::ssize(input.shape) ? values.unsqueeze(0) : values;
  const bool are_classes = input.is_class() && rows.numel() == rows.size(0);
  if (rows.sizes().slice(1) != input.shape && !are_classes) {
    throw std::invalid_argument(
        fmt::format("the condition {:?} has shape {}, but each point takes {}", name,
                    values.sizes().vec(), input.shape));
  }
  const Tensor single = rows.to(at::kFloat);
  if (single.isnan().any().item<bool>() || (input.is_whole && !single.equal(single.round()))) {
    throw std::invalid_argument(fmt::format("the condition {:?} must hold {}numbers", name,
                                            input.is_whole ? "whole " : ""));
  }
  return {input.name, single};
}

void require_condition(const std::vector<ConditionInput>& inputs, const Condition& condition) {
  std::vector<ConditionInput> missing = inputs;
  std::erase_if(missing,
                [&](const ConditionInput& input) { return condition.contains(input.name); });
  if (!missing.empty()) throw MissingCondition("the model is conditioned on " + described(missing));
}

}  // namespace dgprobe
