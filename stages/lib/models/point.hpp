#pragma once

#include <optional>
#include <string>

#include "stages/lib/network/condition.hpp"

namespace dgprobe {

/// A data point, in the model's shape and units.
struct Point {
  Tensor x{};
  std::string class_name{};  ///< For the models of named shapes.
  Condition condition{};
  /// If a network made x, the seed of its random draws. They cannot follow from x itself, whose
  /// last bits depend on the threads and the device.
  std::optional<int64_t> origin{};
};

}  // namespace dgprobe
