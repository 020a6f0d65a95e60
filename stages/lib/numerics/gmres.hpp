#pragma once

#include "stages/lib/numerics/fixed_point.hpp"

namespace dgprobe {

/// The x of least ‖b − A·x‖ in a Krylov space (Saad and Schultz, 1986), which grows until that is
/// at most `share` of ‖b‖, or has taken `most` products. Vectors are [1, D], in double precision.
Tensor gmres(const PointMap& a, const Tensor& b, double share, int64_t most);

}  // namespace dgprobe
