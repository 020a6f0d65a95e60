#pragma once

#include <span>
#include <vector>

#include "stages/lib/numerics/estimate.hpp"

namespace dgprobe {

/// The mean of independent samples, with its standard error if there are two or more.
Estimate sample_mean(std::span<const double> samples);

/// Interpolates linearly between order statistics. `values` is not empty.
double quantile(std::vector<double> values, double level);
inline double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

struct LineFit {
  double slope = kNone;
  double r_squared = kNone;
};

/// Least squares. The slope is kNone for fewer than three points, or if all x are equal.
LineFit fit_line(std::span<const double> x, std::span<const double> y);

}  // namespace dgprobe
