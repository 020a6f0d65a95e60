#include "stages/lib/numerics/spectral_gap.hpp"

#include <algorithm>
#include <cmath>

namespace dgprobe {

Gap stiffest_gap(const std::vector<double>& eigenvalues) {
  constexpr double kNetworkError = 0.04;
  Gap best;
  double spread = 0;
  for (size_t i = eigenvalues.size(); i-- > 1;) {
    spread = std::max(spread, std::abs(1 - eigenvalues[i]));
    // Below 0 a direction is no more normal than at 0.
    const double ratio =
        (1 - std::max(eigenvalues[i - 1], 0.0) + kNetworkError) / (spread + kNetworkError);
    if (ratio > best.ratio)
      best = {.low = eigenvalues[i - 1], .high = eigenvalues[i], .ratio = ratio};
  }
  return best;
}

}  // namespace dgprobe
