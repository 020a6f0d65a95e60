#pragma once

#include "stages/lib/numerics/estimate.hpp"

namespace dgprobe {

/// Whether a point's `surprise` is clearly beyond what the model's own data gives.
inline bool is_unlike(const Estimate& surprise) {
  constexpr double kMostOnData = 1.25;
  return surprise.value - (2 * surprise.standard_error) > kMostOnData;
}

}  // namespace dgprobe
