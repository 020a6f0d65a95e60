#pragma once

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// Steps towards r(x) = g(x) − x = 0, for a g that barely contracts.
///
/// It is Anderson's method of the first type (Fang and Saad, 2009): Newton's step within the span
/// of the last steps, where their secants give −∂r/∂x, and Picard's outside it. Plain Anderson
/// minimises ‖r‖, and so stalls where that is flat. Two safeguards keep this one moving the way
/// that Picard iteration would: curvatures are made positive, and a step is at most twice the one
/// before.
class Multisecant {
 public:
  /// Notes a step that was taken, and by how much r fell over it. Vectors are [1, D], in double
  /// precision.
  void observe(const Tensor& step, const Tensor& fall);
  [[nodiscard]] Tensor step(const Tensor& residual) const;

 private:
  Tensor steps_;  ///< Each of length 1.
  Tensor falls_;
  double reach_ = 0;
};

}  // namespace dgprobe
