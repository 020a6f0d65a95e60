#include "stages/lib/numerics/order_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "stages/lib/numerics/statistics.hpp"

namespace dgprobe {
namespace {

/// For each value, the share of `others` that are below it, with half of those that equal it.
std::vector<double> placements(std::span<const double> values, std::span<const double> others) {
  std::vector sorted(std::from_range, others);
  std::ranges::sort(sorted);
  std::vector<double> shares;
  shares.reserve(values.size());
  for (const double value : values) {
    const auto [first, end] = std::ranges::equal_range(sorted, value);
    shares.push_back(static_cast<double>((first - sorted.begin()) + (end - sorted.begin())) /
                     static_cast<double>(2 * sorted.size()));
  }
  return shares;
}

}  // namespace

double spearman(std::span<const double> x, std::span<const double> y) {
  const LineFit line = fit_line(placements(x, x), placements(y, y));
  return std::copysign(std::sqrt(line.r_squared), line.slope);
}

Estimate auroc(std::span<const double> high, std::span<const double> low) {
  const Estimate above = sample_mean(placements(high, low));
  return {.value = above.value,
          .standard_error =
              std::hypot(above.standard_error, sample_mean(placements(low, high)).standard_error)};
}

}  // namespace dgprobe
