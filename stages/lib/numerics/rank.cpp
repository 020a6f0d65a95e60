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

int64_t rank_at_largest_gap(const std::vector<double>& values) {
  if (values.size() < 2) return 0;
  return at::tensor(values, at::kDouble).diff().argmin().item<int64_t>() + 1;
}

bool has_gap_at(const std::vector<double>& values, int64_t rank, double ratio) {
  const auto cut = static_cast<size_t>(rank);
  return cut > 0 && cut < values.size() && values[cut - 1] > ratio * values[cut];
}

}  // namespace dgprobe
