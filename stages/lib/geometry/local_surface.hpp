#pragma once

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// What a point's nearest rows show by themselves, with no model.
struct LocalSurface {
  /// The distance to the nearest row that is not the point itself.
  double nearest = 0;
  /// The nearest few of those, or the point itself if there are none.
  Tensor neighbours{};
  /// They spread along every axis. That can be told for at most 12 axes.
  bool fills = false;
  /// The distance to the furthest row that the surface was fitted to.
  double reach = 0;
  /// Orthonormal rows that span the surface, or undefined if the rows lie on none.
  Tensor tangents{};

  [[nodiscard]] int64_t dimension() const { return tangents.defined() ? tangents.size(0) : 0; }
};

/// Finds the least d for which the nearest of the distinct `rows` [N, D] to x [1, D] lie on a
/// quadratic graph over their d leading axes. Curvature must explain nearly all of their spread
/// along the other axes, so noise and thin directions give no surface. That takes dense rows, and d
/// is at most 8. It sees folds that are too tight for a network.
LocalSurface local_surface(const Tensor& rows, const Tensor& x);

}  // namespace dgprobe
