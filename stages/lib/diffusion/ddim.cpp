#include "stages/lib/diffusion/ddim.hpp"

#include <fmt/format.h>

#include <cmath>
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

}  // namespace

std::vector<int64_t> ddim_timesteps(int64_t timesteps, const DdimOptions& options) {
  const Sampler& sampler = options.sampler;
  const int64_t stride = timesteps / std::max<int64_t>(options.steps, 1);
  if (options.steps < 1 || stride == 0 ||
      ((options.steps - 1) * stride) + sampler.offset >= timesteps) {
    throw std::invalid_argument(fmt::format(
        "{} DDIM steps do not fit a schedule of {} timesteps{}", options.steps, timesteps,
        sampler.offset > 0 ? fmt::format(" with steps_offset = {}", sampler.offset) : ""));
  }
  const int64_t end = sampler.ends_at_data ? -1 : 0;
  std::vector<int64_t> chain{sampler.offset >= stride ? sampler.offset - stride : end};
  for (int64_t step = 0; step < options.steps; ++step)
    chain.push_back((step * stride) + sampler.offset);
  return chain;
}

Tensor ddim_sample(const Denoiser& denoiser, Tensor start, const DdimOptions& options,
                   Random random, const Progress& progress) {
  const Schedule& schedule = denoiser.schedule();
  const std::vector<int64_t> chain = ddim_timesteps(schedule.steps(), options);
  Tensor x = std::move(start);
  for (int64_t step = options.steps - 1; step >= 0; --step) {
    const int64_t t = chain[step + 1];
    const int64_t next = chain[step];
    const Tensor noise = denoiser.noise(x, t).to(x.scalar_type());
    const Tensor sample = clipped(denoiser.project(x, t, noise), options.sampler);

    // The share of the next level's noise that is drawn afresh.
    const double fresh = options.eta *
                         std::sqrt(1 - std::pow(schedule.a(t) / schedule.a(next), 2)) /
                         schedule.sigma(t);
    x = schedule.a(next) * sample +
        schedule.sigma(next) * std::sqrt(std::max(0.0, 1 - (fresh * fresh))) * noise;
    if (fresh > 0) x += schedule.sigma(next) * fresh * random.normal(x.size(0), x.size(1));
    progress(1 - (static_cast<double>(step) / static_cast<double>(options.steps)));
  }
  return x;
}

}  // namespace dgprobe
