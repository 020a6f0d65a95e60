#include "stages/lib/diffusion/inversion.hpp"

namespace dgprobe {

Tensor ddim_invert(const Denoiser& denoiser, const Tensor& points, const DdimOptions& chain,
                   const InverseOptions& options, const StepObserver& observe) {
  const std::vector<int64_t> timesteps = ddim_timesteps(denoiser.schedule().steps(), chain);
  Tensor x = points.to(at::kDouble);
  // ε at the last solution, and how it changed. Higher orders only amplify the network's
  // jitter in t.
  Tensor noise = at::zeros_like(x);
  Tensor trend = noise;
  Tensor follows_trend = at::zeros({x.size(0), 1}, at::kBool);
  for (size_t i = 1; i < timesteps.size(); ++i) {
    const InverseStep step(denoiser, timesteps[i], timesteps[i - 1], options);
    const Tensor carried = step.scale() * x;
    const Tensor start =
        options.accelerate ? carried + step.weight() * (noise + follows_trend * trend) : carried;
    const auto [solutions, summaries] = step.solve(x, start);
    x = solutions;
    observe(timesteps[i], step, x, summaries);
    if (step.weight() == 0) continue;

    const Tensor change = (x - carried) / step.weight() - noise;
    follows_trend =
        (row_dots(change - trend, change - trend) < row_dots(change, change)).unsqueeze(1);
    // The first change is from nothing.
    if (i <= 2) follows_trend.zero_();
    noise = noise + change;
    trend = change;
  }
  return x;
}

}  // namespace dgprobe
