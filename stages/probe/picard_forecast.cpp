// The verdict on inversion, for about a quarter of the passes that `worst_step` takes.

#include "stages/lib/process/picard_forecast.hpp"

#include "stages/common/sampler_steps.hpp"
#include "stages/common/site.hpp"
#include "stages/lib/process/sampler.hpp"

namespace dgprobe {
namespace {

void forecast_together(std::span<Context> contexts) {
  const Context& first = contexts.front();
  const Sites batch(contexts);
  const Denoiser& denoiser = batch.sites.front().denoiser;
  const std::vector<Step> chain = chain_of(first, denoiser.process());
  std::vector<PicardForecast> forecasts(
      contexts.size(), {.converges = unresolved(kNoSignal), .worst = chain.back()});
  if (denoiser.can_denoise(chain.back().from))
    forecasts =
        forecast_picard(denoiser, chain, batch.x0, [&](double done) { first.progress(done); });
  for (auto [context, forecast] : std::views::zip(contexts, forecasts)) {
    if (forecast.converges.status == Status::ok)
      forecast.converges.note = name_of(chain, denoiser.process());
    write_measurements(context, forecast.worst.from, {{"sampler_converges", forecast.converges}},
                       forecast.passes);
  }
}

void run(std::span<Context> contexts) { Sites::by_condition(contexts, forecast_together); }

const Stage stage(
    {
        .name = "picard_forecast",
        .summary = "Forecasts the verdict of `worst_step`. It leaves each step as soon as Picard "
                   "iteration is plainly converging there, and gives any other 180 iterations.",
        .inputs = site_inputs(),
        .params = site_params({steps_param()}),
        .output = "measurements",
        .quantities = {"sampler_converges"},
        .cost = {.passes = 2.3, .times = {"steps"}, .alone = true},
    },
    run);

}  // namespace
}  // namespace dgprobe
