#include <fmt/format.h>

#include "stages/common/arrays.hpp"
#include "stages/common/model.hpp"
#include "stages/common/seeds.hpp"
#include "stages/lib/diffusion/ddim.hpp"

namespace dgprobe {
namespace {

Json inspect(const Context& context) {
  const Json& model = context.facts("model");
  if (model.at("conditioned") == true) {
    throw InputError("this model needs a point to be conditioned on, so it cannot be sampled");
  }
  return {{"items", context.boolean("together") ? 1 : context.integer("count")}};
}

void run(Context& context) {
  const auto model = Model::of(context);
  const Denoiser denoiser = model->denoiser(context, {});
  Random random = stage_random(context);
  const Tensor start =
      random.normal(context.integer("count"), c10::multiply_integers(model->shape));
  const DdimOptions options{
      .steps = std::min(context.integer("steps"),
                        denoiser.schedule().steps() - model->scheduler.sampler.offset),
      .sampler = model->scheduler.sampler};
  const Tensor samples = ddim_sample(denoiser, start, options, random, [&](double fraction) {
                           context.progress(fraction);
                         }).unflatten(1, model->shape);

  if (context.boolean("together")) {
    write_tensor(context.output("samples"), "x", samples);
    return;
  }
  for (int64_t i = 0; i < samples.size(0); ++i) {
    ArtifactWriter& artifact = context.output(fmt::format("sample[{}]", i));
    write_tensor(artifact, "x", samples[i]);
    write_tensor(artifact, "raw/start", start[i].view(model->shape));
  }
}

const Stage stage(
    {
        .name = "sample",
        .summary = "Generates points by DDIM over diffusers' `leading` timesteps, clipping if the "
                   "scheduler says so.",
        .inputs = {model_input()},
        .params = seeded({
            count("count", 1, "Points to generate.", 1, 10'000),
            count("steps", 50, "DDIM steps, or every timestep if the schedule has fewer."),
            flag("together", "Give one batch, for `persistence`, instead of separate points."),
            guidance_param(),
        }),
        .output = "points",
        .writes = "`x`, and for separate points `raw/start`, the noise that each came from.",
        .cost = {.times = {"count", "steps"}},
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
