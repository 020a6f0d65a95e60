// Two things that a latent's round trip does not show.

#include <fmt/format.h>

#include "stages/common/site.hpp"
#include "stages/lib/process/step_geometry.hpp"

namespace dgprobe {
namespace {

/// A solver tends to end on a sheet that is not turned over, so this also looks where the image
/// would be with noise of its own.
Estimate folds(const Site& site, const ArtifactReader& inversion, const std::vector<Step>& chain) {
  for (const Step& step : chain) {
    if (!is_fragile(step)) continue;
    const NoiseLevel& level = step.from;
    const Tensor solved =
        read_tensor(inversion, fmt::format("raw/t={:g}/x", level.t)).view({1, -1});
    const Tensor noise = site.random.split(level.index).normal(1, site.dimension());
    for (const Tensor& x : {solved, level.a * site.x0 + level.sigma * noise}) {
      if (shows_fold(site.denoiser, {.step = step, .summary = {}, .x = x}, site.random))
        return {.value = 1};
    }
  }
  return Estimate{.value = 0}.provided(false, "a short search found no fold", Status::lower_bound);
}

void check(std::span<Context> contexts) {
  const Context& first = contexts.front();
  Sites batch(contexts);
  const ArtifactReader settings = first.input("inversions").open();
  for (Site& site : batch.sites)
    site.denoiser =
        denoiser_of(first, *site.model, site.point, settings.attribute<double>("guidance"));
  const Site& site = batch.sites.front();
  const std::vector<Step> chain = site.model->process().chain(settings.attribute<int64_t>("steps"));
  Tensor errors;
  if (site.model->process().sampler.clip > 0) {
    std::vector<Tensor> latents;
    for (const Context& context : contexts)
      latents.push_back(read_tensor(context.input("inversions").open(), "raw/latent").flatten());
    const Tensor decoded =
        descend(site.denoiser, at::stack(latents), chain,
                {.clips = true, .progress = [&](double done) { first.progress(done); }});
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

void run(std::span<Context> contexts) { Sites::by_condition(contexts, check); }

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
