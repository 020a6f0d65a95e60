#include "stages/lib/numerics/sampling.hpp"

#include "stages/lib/numerics/statistics.hpp"

namespace dgprobe {

Samples draw_samples(const SamplingOptions& options,
                     const std::function<std::vector<double>(int64_t)>& draw) {
  constexpr int64_t kRound = 32;
  Samples samples;
  // Each look at the error fixes the next total. Looking after every sample would stop at the
  // moments when the variance happens to seem small, and so give intervals that are too short.
  for (int64_t total = options.samples;;) {
    while (std::ssize(samples.values) < total) {
      const std::vector<double> round = draw(std::min(kRound, total - std::ssize(samples.values)));
      samples.values.append_range(round);
    }
    samples.mean = sample_mean(samples.values);
    const double needed = options.target.samples_needed(samples.mean, total);
    if (options.max_samples == 0 || needed <= static_cast<double>(total)) return samples;
    if (total >= options.max_samples) {
      samples.mean = samples.mean.provided(false, kBudgetSpent);
      return samples;
    }
    total =
        std::llround(std::min(std::ceil(1.2 * needed), static_cast<double>(options.max_samples)));
  }
}

}  // namespace dgprobe
