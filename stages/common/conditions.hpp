#pragma once

#include "stages/common/declare.hpp"
#include "stages/lib/network/condition.hpp"

namespace dgprobe {

/// The file that a node's `conditions` names. A tensor in it has one row for all points or one for
/// each, in their order; or else it is named "POINT/TENSOR", and is that point's alone.
class Conditions {
 public:
  Conditions(const Context& context, const std::vector<ConditionInput>& inputs);

  /// One for each of these points. With the model's `usual` condition, each must be complete. The
  /// null condition does not count, as it would hide a point that was forgotten.
  [[nodiscard]] std::vector<Condition> of(const std::vector<std::string>& labels,
                                          const Condition& usual,
                                          const pipeline::LeftOut& left_out = {}) const;
  /// That of the first row, or of the first name.
  [[nodiscard]] Condition first() const {
    return at(0, named_.empty() ? "" : named_.begin()->first);
  }
  [[nodiscard]] bool empty() const { return rows_.empty() && named_.empty(); }

 private:
  [[nodiscard]] Condition at(int64_t row, const std::string& label) const;

  std::vector<ConditionInput> inputs_;
  NamedTensors rows_;
  std::map<std::string, Condition> named_;
};

inline Param conditions_param(Json fallback, std::string doc) {
  return inherited({.name = "conditions",
                    .type = Type::file,
                    .fallback = std::move(fallback),
                    .doc = std::move(doc)});
}

}  // namespace dgprobe
