#include "stages/lib/process/sampler.hpp"

#include <fmt/format.h>

#include <cmath>
#include <ranges>
#include <stdexcept>

namespace dgprobe {

namespace {

Tensor clipped(const Tensor& sample, const Sampler& sampler) {
  if (sampler.quantile <= 0)
    return sampler.clip > 0 ? sample.clamp(-sampler.clip, sampler.clip) : sample;
  const Tensor bound =
      sample.abs().quantile(sampler.quantile, 1, /*keepdim=*/true).clamp(1, sampler.clip);
  return sample.clamp(-bound, bound) / bound;
}

/// The i-th from the cleanest. The arithmetic is NumPy's, so that ties round as in diffusers.
int64_t timestep_of(int64_t i, int64_t timesteps, const DdimOptions& options) {
  if (options.sampler.spacing == Spacing::leading)
    return (i * (timesteps / options.steps)) + options.sampler.offset;
  const auto end = static_cast<double>(timesteps);
  const auto steps = static_cast<double>(options.steps);
  if (options.sampler.spacing == Spacing::linspace)
    return std::llrint(static_cast<double>(i) * ((end - 1) / std::max(steps - 1, 1.0)));
  const double stride = end - (end - (end / steps));
  return std::llrint(end - (static_cast<double>(options.steps - 1 - i) * stride)) - 1;
}

Tensor descend(const Denoiser& denoiser, const Tensor& x, DdimStep step, const DdimOptions& options,
               Random& random) {
  const Schedule& schedule = denoiser.schedule();
  const Tensor noise = denoiser.noise(x, step.t).to(x.scalar_type());
  const Tensor sample = clipped(denoiser.project(x, step.t, noise), options.sampler);
  // The share of the next level's noise that is drawn afresh.
  const double fresh = options.eta *
                       std::sqrt(1 - std::pow(schedule.a(step.t) / schedule.a(step.to), 2)) /
                       schedule.sigma(step.t);
  Tensor next = schedule.a(step.to) * sample +
                schedule.sigma(step.to) * std::sqrt(std::max(0.0, 1 - (fresh * fresh))) * noise;
  if (fresh > 0) next += schedule.sigma(step.to) * fresh * random.normal(x.size(0), x.size(1));
  return next;
}

}  // namespace

std::vector<DdimStep> ddim_steps(int64_t timesteps, const DdimOptions& options) {
  const Sampler& sampler = options.sampler;
  if (options.steps < 1 || options.steps > timesteps ||
      timestep_of(options.steps - 1, timesteps, options) >= timesteps) {
    throw std::invalid_argument(fmt::format(
        "{} DDIM steps do not fit a schedule of {} timesteps{}", options.steps, timesteps,
        sampler.offset > 0 ? fmt::format(" with steps_offset = {}", sampler.offset) : ""));
  }
  const int64_t end = sampler.ends_at_data ? -1 : 0;
  std::vector<DdimStep> steps;
  for (int64_t i = 0; i < options.steps; ++i) {
    const int64_t t = timestep_of(i, timesteps, options);
    steps.push_back({.t = t, .to = std::max(t - (timesteps / options.steps), int64_t{-1})});
    if (steps.back().to < 0) steps.back().to = end;
  }
  return steps;
}

int64_t most_ddim_steps(int64_t timesteps, const Sampler& sampler) {
  return timesteps - (sampler.spacing == Spacing::leading ? sampler.offset : 0);
}

Tensor ddim_decode(const Denoiser& denoiser, Tensor x, std::span<const DdimStep> steps) {
  Random unused(0);
  for (const DdimStep& step : std::views::reverse(steps))
    x = descend(denoiser, x, step, {}, unused);
  return x;
}

Tensor ddim_sample(const Denoiser& denoiser, Tensor start, const DdimOptions& options,
                   Random random, const Progress& progress) {
  const std::vector<DdimStep> steps = ddim_steps(denoiser.schedule().steps(), options);
  double done = 0;
  for (const DdimStep& step : std::views::reverse(steps)) {
    start = descend(denoiser, start, step, options, random);
    progress(++done / static_cast<double>(options.steps));
  }
  return start;
}

}  // namespace dgprobe
