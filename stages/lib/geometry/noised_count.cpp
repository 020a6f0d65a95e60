#include "stages/lib/geometry/noised_count.hpp"

#include <algorithm>

#include "stages/lib/geometry/projector.hpp"
#include "stages/lib/numerics/statistics.hpp"

namespace dgprobe {
namespace {

constexpr double kThreshold = 0.5;
/// An eigenvalue this far from it is on a clear side.
constexpr double kMargin = 0.3;
/// With fewer, their spread says too little.
constexpr int64_t kFewestPoints = 8;

/// The counts' variance has two parts. That of the quadrature is known. That between the points is
/// what their spread has beyond it, and is widened as Student's t widens an interval.
Estimate pooled(const std::vector<double>& counts, double known_variance) {
  const auto n = static_cast<double>(counts.size());
  Estimate mean = sample_mean(counts);
  const double within = known_variance / (n * n);
  const double between = std::max(0.0, std::pow(mean.standard_error, 2) - within);
  const double student = 1 + (1.21 / (n - 1)) + (1.6 / std::pow(n - 1, 2));
  mean.standard_error = std::sqrt(within + (student * student * between));
  // Whole counts that all agree still leave room for a rare one that does not.
  if (known_variance == 0) mean.standard_error = std::max(mean.standard_error, 1 / n);
  return mean;
}

}  // namespace

Estimate count_over_noise(const Denoiser& denoiser, const Tensor& x0, const NoiseLevel& level,
                          SpectralAnalysis& first, SpectralAnalysis::Options options,
                          const Target& target, const Random& random) {
  const bool is_clear = std::ranges::none_of(
      first.spectrum().values, [](double value) { return std::abs(value - kThreshold) < kMargin; });
  Estimate at_first =
      is_clear ? first.count_above(kThreshold, target) : first.rough_count(kThreshold);

  std::vector<double> counts;
  double known_variance = 0;
  const auto add = [&](const Estimate& count) {
    counts.push_back(count.value);
    if (!std::isnan(count.standard_error)) known_variance += std::pow(count.standard_error, 2);
  };
  add(at_first);

  options.first_probes = 1;
  int64_t spent = first.passes();
  for (int64_t wanted = kFewestPoints;;) {
    while (std::ssize(counts) < wanted &&
           (std::ssize(counts) < kFewestPoints || spent < options.max_passes)) {
      Random draws = random.split(std::ssize(counts));
      const Projector projector(denoiser, level.a * x0 + level.sigma * draws.normal(1, x0.size(1)),
                                level);
      const SpectralAnalysis analysis(projector, options, draws.split("analysis"));
      add(analysis.rough_count(kThreshold));
      spent += 1 + analysis.passes();
    }
    const Estimate mean = pooled(counts, known_variance);
    const double doubt = 3 * std::sqrt(known_variance) / static_cast<double>(counts.size());
    const bool all_agree = known_variance > 0
                               ? std::abs(mean.value - at_first.value) <= doubt
                               : std::ranges::count(counts, at_first.value) == std::ssize(counts);
    if (is_clear && std::isnan(at_first.standard_error) && all_agree) return at_first;
    const double needed = target.samples_needed(mean, std::ssize(counts));
    if (needed <= static_cast<double>(counts.size()) || spent >= options.max_passes)
      return mean.provided(needed <= static_cast<double>(counts.size()), kBudgetSpent);
    wanted = std::llround(std::ceil(std::min(needed, 2 * static_cast<double>(counts.size()))));
  }
}

}  // namespace dgprobe
