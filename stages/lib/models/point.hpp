#pragma once

#include <string>

#include "stages/lib/network/condition.hpp"

namespace dgprobe {

/// A data point, in the model's shape and units.
struct Point {
  Tensor x{};
  std::string class_name{};  ///< For the models of named shapes.
  Condition condition{};
};

}  // namespace dgprobe
