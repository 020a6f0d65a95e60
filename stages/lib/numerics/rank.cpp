#include "stages/lib/numerics/rank.hpp"

#include <algorithm>

namespace dgprobe {

std::vector<double> centred_singular_values(const Tensor& samples) {
  const Tensor exact = samples.to(at::kDouble);
  return to_vector(at::linalg_svdvals(exact - exact.mean(0)).slice(0, 0, samples.size(0) - 1));
}

int64_t count_above(const std::vector<double>& values, double threshold) {
  return std::ranges::count_if(values, [&](double value) { return value > threshold; });
}

}  // namespace dgprobe
