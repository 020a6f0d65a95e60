#pragma once

#include <array>
#include <string_view>

#include "stages/lib/numerics/random.hpp"

namespace dgprobe {

/// A surface or curve in R³ whose geometry is known.
struct Shape {
  std::string_view name;
  int64_t dimension;
  std::array<int64_t, 3> betti;
  /// [n, 3] points on it, uniform by area; the trefoil's are uniform in its parameter.
  Tensor (*sample)(int64_t n, Random& random);
};

/// The paper's five classes, in its order.
const std::array<Shape, 5>& shapes();

/// Points of a shape, after the one shift and scale that give the whole shape zero mean and, on
/// average over the axes, unit variance.
Tensor standardised(const Shape& shape, const Tensor& points);

}  // namespace dgprobe
