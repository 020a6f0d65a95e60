#pragma once

#include <vector>

namespace dgprobe {

/// A feature of a filtration. The one that never dies has an infinite `death`.
struct Bar {
  double birth;
  double death;

  [[nodiscard]] double persistence() const { return death - birth; }
};

/// The bars of one homology dimension.
using Diagram = std::vector<Bar>;

/// The least r such that the finite bars can be matched, with each other or with the diagonal,
/// while no end moves by more than r.
double bottleneck_distance(const Diagram& a, const Diagram& b);

}  // namespace dgprobe
