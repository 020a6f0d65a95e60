#include "stages/lib/numerics/statistics.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace dgprobe {
namespace {

Eigen::Map<const Eigen::ArrayXd> as_array(std::span<const double> values) {
  return {values.data(), std::ssize(values)};
}

}  // namespace

Estimate sample_mean(std::span<const double> samples) {
  // A copy is aligned, so the order of the sum does not depend on the caller's address.
  const Eigen::ArrayXd x = as_array(samples);
  const auto n = static_cast<double>(x.size());
  const double mean = x.mean();
  if (x.size() < 2) return {.value = mean};
  return {.value = mean, .standard_error = std::sqrt((x - mean).square().sum() / (n * (n - 1)))};
}

double quantile(std::vector<double> values, double level) {
  std::ranges::sort(values);
  const double position = level * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(position);
  const size_t above = std::min(below + 1, values.size() - 1);
  return std::lerp(values.at(below), values.at(above), position - static_cast<double>(below));
}

LineFit fit_line(std::span<const double> x, std::span<const double> y) {
  if (x.size() < 3) return {};
  const Eigen::ArrayXd dx = as_array(x) - sample_mean(x).value;
  const Eigen::ArrayXd dy = as_array(y) - sample_mean(y).value;
  const double xx = dx.square().sum();
  const double xy = (dx * dy).sum();
  if (xx == 0) return {};
  return {.slope = xy / xx, .r_squared = xy * xy / (xx * dy.square().sum())};
}

}  // namespace dgprobe
