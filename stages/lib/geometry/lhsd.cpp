#include "stages/lib/geometry/lhsd.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "stages/lib/geometry/projector.hpp"

namespace dgprobe {
namespace {

constexpr double kBand = 0.2;
/// As for `lid`: with more noise, a gap is nothing local.
constexpr double kMostNoise = 1;

}  // namespace

Lhsd lhsd(const Denoiser& denoiser, const Tensor& x0, const NoiseLevel& level,
          const LhsdOptions& options, const Random& random) {
  const Projector projector(denoiser, level.a * x0, level);
  const SpectralAnalysis analysis(projector, options.analysis, random);
  const auto filter = [&](double value) {
    return 1 / (1 + std::pow(std::max(0.0, 1 - value) / options.cutoff, options.power));
  };
  const auto count = [&](double from, double to) {
    return analysis.sum_of([&](double value) { return from <= 1 - value && 1 - value < to; }).value;
  };
  const double band = kBand * level.sigma * level.sigma;
  const double all = std::numeric_limits<double>::infinity();
  const auto doubt = [&](double value) { return filter(value) * (1 - filter(value)); };
  // A sampled count of one eigenvalue can be well below 1.
  return {
      .dimension = analysis.sum_of(filter),
      .level = level,
      .is_between_peaks = std::min(count(-all, options.cutoff), count(options.cutoff, all)) > 0.1,
      .transition_mass = count(options.cutoff - band, options.cutoff + band),
      .doubt = analysis.sum_of(doubt).value};
}

Lhsd lhsd_by_rule(const Denoiser& denoiser, const Tensor& x0, const LhsdOptions& options,
                  const Random& random) {
  std::vector<Lhsd> levels;
  for (const NoiseLevel& level : denoiser.process().ladder(kMostNoise))
    levels.push_back(lhsd(denoiser, x0, level, options, random.split(level.index)));
  Lhsd best = std::ranges::min(levels, {}, [](const Lhsd& each) {
    return std::tuple(!each.is_between_peaks, std::round(each.transition_mass), each.doubt);
  });
  best.dimension = best.dimension.provided(
      best.is_between_peaks,
      "at no noise level are there eigenvalues on both sides of the cut-off");
  return best;
}

}  // namespace dgprobe
