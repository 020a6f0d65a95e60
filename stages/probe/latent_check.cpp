// Two things that a latent's round trip does not show.

#include <fmt/format.h>

#include "stages/common/site.hpp"
#include "stages/lib/process/step_geometry.hpp"

namespace dgprobe {
namespace {

/// A solver tends to end on a sheet that is not turned over, so this also looks where the image
/// would be with noise of its own.
Estimate folds(const Site& site, const ArtifactReader& inversion, const DdimOptions& chain) {
  const Schedule& schedule = site.denoiser.schedule();
  for (const DdimStep& step : ddim_steps(schedule.steps(), chain)) {
    if (!is_fragile(site.denoiser, step)) continue;
    const Tensor solved = read_tensor(inversion, fmt::format("raw/t={}/x", step.t)).view({1, -1});
    const Tensor noise = site.random.split(step.t).normal(1, site.dimension());
    for (const Tensor& x :
         {solved, schedule.a(step.t) * site.x0 + schedule.sigma(step.t) * noise}) {
      if (shows_fold(site.denoiser, {.step = step, .summary = {}, .x = x}, site.random))
        return {.value = 1};
    }
  }
  return Estimate{.value = 0}.provided(false, "a short search found no fold", Status::lower_bound);
}

void run(std::span<Context> contexts) {
  const Context& first = contexts.front();
  Sites batch(contexts);
  const ArtifactReader settings = first.input("inversions").open();
  for (Site& site : batch.sites)
    site.denoiser = site.model->denoiser(first, site.point, settings.attribute<double>("guidance"));
  const Site& site = batch.sites.front();
  const DdimOptions chain{.steps = settings.attribute<int64_t>("steps"),
                          .sampler = site.model->scheduler.sampler};
  Tensor errors;
  if (chain.sampler.clip > 0) {
    std::vector<Tensor> latents;
    for (const Context& context : contexts)
      latents.push_back(read_tensor(context.input("inversions").open(), "raw/latent").flatten());
    const Tensor decoded = ddim_sample(site.denoiser, at::stack(latents), chain, Random(0),
                                       [&](double done) { first.progress(done); });
    errors = (decoded - batch.x0).square().mean(1).sqrt();
  }
  for (int64_t i = 0; i < std::ssize(contexts); ++i) {
    std::vector<Measurements::Row> rows{
        {"folds", folds(batch.sites[i], contexts[i].input("inversions").open(), chain)}};
    if (errors.defined())
      rows.emplace_back("clipped_round_trip_rms", Estimate{.value = errors[i].item<double>()});
    ArtifactWriter& artifact = contexts[i].output();
    // Those of a batch are not one point's.
    artifact.set_attribute<int64_t>("passes", 0);
    write_columns(artifact, rows);
  }
}

const Stage stage(
    {
        .name = "latent_check",
        .summary =
            "Says whether the sampler folds near the point, whose latent is then one of "
            "many. If the model's scheduler clips, it also measures the round trip with clipping.",
        .inputs = {model_input(), each("points", "points"), each("inversions", "invert")},
        .params = site_params({}),
        .output = "measurements",
        .quantities = {"folds", "clipped_round_trip_rms"},
        .cost = {.passes = 70},
    },
    run);

}  // namespace
}  // namespace dgprobe
