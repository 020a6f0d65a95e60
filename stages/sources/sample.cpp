#include <fmt/format.h>

#include "stages/common/arrays.hpp"
#include "stages/common/model.hpp"
#include "stages/common/seeds.hpp"
#include "stages/lib/process/sampler.hpp"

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
  const int64_t count = context.integer("count");
  const Tensor start = random.normal(count, c10::multiply_integers(model->shape));
  DdimOptions options{.sampler = model->scheduler.sampler};
  options.steps = std::min(context.integer("steps"),
                           most_ddim_steps(denoiser.schedule().steps(), options.sampler));
  // Such a scheduler divides by zero in diffusers, but the model can still be sampled from lower
  // down.
  if (!denoiser.can_project(ddim_steps(denoiser.schedule().steps(), options).back().t))
    options.sampler.spacing = Spacing::leading;
  // Schedulers clip by default, which is right only for pixels.
  if (!model->takes_images) options.sampler.clip = options.sampler.quantile = 0;
  const auto generate = [&](const Tensor& rows) {
    return ddim_sample(denoiser, rows, options, random,
                       [&](double done) { context.progress(done); })
        .unflatten(1, model->shape);
  };

  std::vector<Tensor> samples(static_cast<size_t>(count));
  try {
    samples = generate(start).unbind();
  } catch (const std::range_error&) {
    // One sample at which the network is not finite must not cost the others.
    for (int64_t i = 0; i < count; ++i) {
      try {
        samples[i] = generate(start.narrow(0, i, 1))[0];
      } catch (const std::range_error& error) {
        context.leave_out(
            fmt::format("{}[{}]", context.boolean("together") ? "samples" : "sample", i),
            fmt::format("could not be generated: {}", error.what()));
      }
    }
    if (std::ranges::none_of(samples, &Tensor::defined)) throw;
  }

  if (context.boolean("together")) {
    std::erase_if(samples, std::not_fn(&Tensor::defined));
    write_tensor(context.output("samples"), "x", at::stack(samples));
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    if (!samples[i].defined()) continue;
    ArtifactWriter& artifact = context.output(fmt::format("sample[{}]", i));
    write_tensor(artifact, "x", samples[i]);
    write_tensor(artifact, "raw/start", start[i].view(model->shape));
  }
}

const Stage stage(
    {
        .name = "sample",
        .summary =
            "Generates points by DDIM over the scheduler's timesteps. Images are clipped if the "
            "scheduler says so, and other data never is.",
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
