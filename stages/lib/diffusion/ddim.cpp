#include "stages/lib/diffusion/ddim.hpp"

#include <cmath>
#include <stdexcept>

namespace dgprobe {

Tensor ddim_sample(const Denoiser& denoiser, Tensor start, const DdimOptions& options,
                   Random random, const Progress& progress) {
  const Schedule& schedule = denoiser.schedule();
  if (options.steps < 1 || options.steps > schedule.steps()) {
    throw std::invalid_argument("DDIM takes from one step to as many as the schedule has");
  }
  const int64_t stride = schedule.steps() / options.steps;
  Tensor x = std::move(start);
  for (int64_t step = options.steps - 1; step >= 0; --step) {
    const int64_t t = step * stride;
    const int64_t next = step == 0 ? -1 : t - stride;
    const Tensor noise = denoiser.noise(x, t);
    Tensor sample = (x - schedule.sigma(t) * noise) / schedule.a(t);
    if (options.clip > 0) sample.clamp_(-options.clip, options.clip);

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
