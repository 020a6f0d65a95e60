#include "stages/lib/process/sampler.hpp"

#include <cmath>
#include <ranges>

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

Tensor descend(const Denoiser& denoiser, Tensor x, std::span<const Step> steps,
               SamplingOptions options) {
  double done = 0;
  for (const auto& [from, to] : std::views::reverse(steps)) {
    auto [noise, sample] = denoiser.denoise(x, from);
    if (options.clips) sample = clipped(sample, denoiser.process().sampler);
    // The share of the next level's noise that is drawn afresh.
    const double fresh = options.eta * std::sqrt(1 - std::pow(to.ratio() / from.ratio(), 2));
    x = to.a * sample + to.sigma * std::sqrt(std::max(0.0, 1 - (fresh * fresh))) * noise;
    if (fresh > 0) x += to.sigma * fresh * options.random.normal(x.size(0), x.size(1));
    options.progress(++done / static_cast<double>(steps.size()));
  }
  return x;
}

}  // namespace dgprobe
