#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "stages/lib/numerics/estimate.hpp"

namespace dgprobe {

/// The standard error to aim for: the larger of an absolute one and a share of the value.
struct Target {
  double error = 0;
  double share = 0;

  /// How many samples would meet it, if `samples` gave this estimate.
  [[nodiscard]] double samples_needed(const Estimate& estimate, int64_t samples) const {
    const double allowed = std::max(error, share * std::abs(estimate.value));
    return estimate.standard_error > 0
               ? static_cast<double>(samples) * std::pow(estimate.standard_error / allowed, 2)
               : 0;
  }
};

constexpr const char* kBudgetSpent = "the budget ran out before the standard error met its target";

struct SamplingOptions {
  int64_t samples = 16;
  /// If 0, exactly `samples` are drawn. Otherwise sampling goes on until the target is met, and
  /// the mean is unresolved if that would take more than this many.
  int64_t max_samples = 0;
  Target target{};
};

struct Samples {
  Estimate mean;
  std::vector<double> values;
};

/// `draw` is asked for a few samples at a time, so that memory stays flat.
Samples draw_samples(const SamplingOptions& options,
                     const std::function<std::vector<double>(int64_t)>& draw);

}  // namespace dgprobe
