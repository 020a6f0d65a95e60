#include "stages/lib/process/process.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace dgprobe {
namespace {

/// In less noise than this, single precision leaves too few digits of P = I − σ·J.
constexpr double kFinestRatio = 0.002;

NoiseLevel numbered(NoiseLevel level, int64_t index) {
  level.index = index;
  return level;
}

/// The grid's σ/a, moved up if the process starts above it.
double grid_ratio(const Process& process, int64_t t) {
  const auto ratio = [&](int64_t i) { return process.schedule.sigma(i) / process.schedule.a(i); };
  return ratio(t) + std::max(0.0, process.continuous->finest - ratio(0));
}

/// The i-th from the cleanest. The arithmetic is NumPy's, so that ties round as in diffusers.
int64_t timestep_of(int64_t i, int64_t steps, int64_t end, const Sampler& sampler) {
  if (sampler.spacing == Spacing::leading) return (i * (end / steps)) + sampler.offset;
  const auto length = static_cast<double>(end);
  const auto count = static_cast<double>(steps);
  if (sampler.spacing == Spacing::linspace)
    return std::llrint(static_cast<double>(i) * ((length - 1) / std::max(count - 1, 1.0)));
  const double stride = length - (length - (length / count));
  return std::llrint(length - (static_cast<double>(steps - 1 - i) * stride)) - 1;
}

std::vector<Step> continuous_chain(const Process& process, int64_t count) {
  std::vector<double> ratios = process.continuous->ratios(count);
  std::ranges::reverse(ratios);
  std::vector<Step> steps;
  NoiseLevel to =
      process.sampler.ends_at_data ? NoiseLevel() : process.continuous->level(ratios[0]);
  for (const double ratio : ratios) {
    steps.push_back(
        {.from = numbered(process.continuous->level(ratio), std::ssize(steps)), .to = to});
    to = steps.back().from;
  }
  return steps;
}

}  // namespace

int64_t Process::timesteps() const {
  int64_t count = schedule.steps();
  while (continuous && count > 1 && grid_ratio(*this, count - 1) > continuous->coarsest) --count;
  return count;
}

NoiseLevel Process::at(int64_t timestep) const {
  if (timestep < 0) return {};
  if (continuous) return numbered(continuous->level(grid_ratio(*this, timestep)), timestep);
  NoiseLevel level{.index = timestep,
                   .t = static_cast<double>(timestep),
                   .a = schedule.a(timestep),
                   .sigma = schedule.sigma(timestep)};
  if (prediction != Prediction::noise) {
    level.of_sample = prediction == Prediction::v ? -level.sigma : 1;
    level.of_noise = prediction == Prediction::v ? level.a : 0;
  }
  return level;
}

std::vector<NoiseLevel> Process::ladder(double coarsest) const {
  std::vector<NoiseLevel> levels;
  for (int64_t halvings = 1; continuous; ++halvings) {
    const double ratio = std::ldexp(at(0).ratio(), -static_cast<int>(halvings));
    if (ratio < std::max(kFinestRatio, continuous->finest)) break;
    levels.insert(levels.begin(), numbered(continuous->level(ratio), -1 - halvings));
  }
  double next = 0;
  for (int64_t t = 0, end = timesteps(); t < end; ++t) {
    const NoiseLevel level = at(t);
    if (level.ratio() > coarsest && !levels.empty()) break;
    if (level.ratio() < next) continue;
    levels.push_back(level);
    next = 1.9 * level.ratio();  // a little under 2, as the timesteps are whole
  }
  return levels;
}

std::vector<Step> Process::chain(int64_t steps) const {
  const int64_t end = schedule.steps();
  if (steps < 1 || steps > end || timestep_of(steps - 1, steps, end, sampler) >= end) {
    throw std::invalid_argument(fmt::format(
        "{} steps do not fit a schedule of {} timesteps{}", steps, end,
        sampler.offset > 0 ? fmt::format(" with steps_offset = {}", sampler.offset) : ""));
  }
  if (continuous) return continuous_chain(*this, steps);
  std::vector<Step> all;
  for (int64_t i = 0; i < steps; ++i) {
    // As in diffusers, a step ends ⌊T/steps⌋ lower whatever the spacing, and so not always where
    // the next one starts.
    const int64_t t = timestep_of(i, steps, end, sampler);
    const int64_t lowest = sampler.ends_at_data ? -1 : 0;
    all.push_back({.from = at(t), .to = at(std::max(t - (end / steps), lowest))});
  }
  return all;
}

int64_t Process::most_steps() const {
  return schedule.steps() - (sampler.spacing == Spacing::leading ? sampler.offset : 0);
}

}  // namespace dgprobe
