#include <fmt/format.h>

#include "stages/common/conditions.hpp"
#include "stages/common/model_artifact.hpp"
#include "stages/common/model_input.hpp"
#include "stages/common/point_artifact.hpp"
#include "stages/common/seeds.hpp"
#include "stages/lib/process/sampler.hpp"

namespace dgprobe {
namespace {

Json inspect(const Context& context) {
  const ModelFacts model = ModelFacts::of(context);
  if (model.needs_point)
    throw InputError("this model needs a point to be conditioned on, so it cannot be sampled");
  std::ignore = Conditions(context, model.inputs);
  return {{"items", context.boolean("together") ? 1 : context.integer("count")}};
}

/// From noise of size 1.
Tensor generate(const Context& context, const Model& model, const Condition& condition,
                const Tensor& noise) {
  const Denoiser denoiser =
      denoiser_of(context, model, {.condition = condition}, context.real("guidance"));
  Process process = model.process();
  const int64_t count = std::min(context.integer("steps"), process.most_steps());
  // Such a scheduler divides by zero in diffusers, but the model can still be sampled from lower
  // down.
  if (!denoiser.can_denoise(process.chain(count).back().from))
    process.sampler.spacing = Spacing::leading;
  const std::vector<Step> steps = process.chain(count);
  // Schedulers clip by default, which is right only for pixels.
  return descend(denoiser, steps.back().from.spread() * noise, steps,
                 {.clips = model.takes_images(),
                  .progress = [&](double done) { context.progress(done); }})
      .unflatten(1, model.shape());
}

/// One for each sample.
std::vector<Condition> conditions_of(const Context& context) {
  const ArtifactReader model = context.input("model").open();
  const Conditions conditions(context, read_condition_inputs(model));
  std::vector<std::string> labels(static_cast<size_t>(context.integer("count")));
  if (context.boolean("together") || conditions.empty()) return {labels.size(), conditions.first()};
  for (size_t i = 0; i < labels.size(); ++i) labels[i] = fmt::format("sample[{}]", i);
  return conditions.of(labels, read_tensors(model, "condition"));
}

void run(Context& context) {
  const auto model = model_of(context);
  const std::vector<Condition> conditions = conditions_of(context);
  const bool together = context.boolean("together");
  const int64_t count = context.integer("count");
  const Tensor start = stage_random(context).normal(count, c10::multiply_integers(model->shape()));

  std::vector<Tensor> samples(static_cast<size_t>(count));
  std::exception_ptr failure;
  try {
    if (together || std::ranges::all_of(conditions, std::ranges::empty))
      samples = generate(context, *model, conditions[0], start).unbind();
  } catch (const std::range_error&) {
    failure = std::current_exception();
  }
  // One sample at which the network is not finite must not cost the others.
  for (int64_t i = 0; i < count; ++i) {
    try {
      if (!samples[i].defined())
        samples[i] = generate(context, *model, conditions[i], start.narrow(0, i, 1))[0];
    } catch (const std::range_error& error) {
      failure = std::current_exception();
      context.leave_out(fmt::format("{}[{}]", together ? "samples" : "sample", i),
                        fmt::format("could not be generated: {}", error.what()));
    }
  }
  if (std::ranges::none_of(samples, &Tensor::defined)) std::rethrow_exception(failure);

  if (together) {
    std::erase_if(samples, std::not_fn(&Tensor::defined));
    ArtifactWriter& artifact = context.output("samples");
    write_tensor(artifact, "x", at::stack(samples));
    write_origin(artifact, start);
    write_tensors(artifact, "condition", conditions[0]);
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    if (!samples[i].defined()) continue;
    ArtifactWriter& artifact = context.output(fmt::format("sample[{}]", i));
    write_tensor(artifact, "x", samples[i]);
    write_tensor(artifact, "raw/start", start[i].view(model->shape()));
    write_origin(artifact, start[i]);
    write_tensors(artifact, "condition", conditions[i]);
    if (model->autoencoder() != nullptr)
      write_tensor(artifact, "image", model->autoencoder()->decode(samples[i].unsqueeze(0))[0]);
  }
}

const Stage stage(
    {
        .name = "sample",
        .summary =
            "Generates points by the scheduler's deterministic sampler. Images are clipped if the "
            "scheduler says so, and other data never is.",
        .inputs = {model_input()},
        .params = seeded({
            count("count", 1, "Points to generate.", 1, 10'000),
            count("steps", 50, "Steps, or every timestep if the schedule has fewer."),
            flag("together", "Give one batch, for `persistence`, instead of separate points."),
            guidance_param(),
            conditions_param(pipeline::no_files(),
                             "Sample i takes row i of this file, and a batch takes the first."),
        }),
        .output = "points",
        .writes = "`x`, and for separate points `raw/start`, the noise that each came from, with "
                  "any `condition` and decoded `image`.",
        .cost = {.passes = 1, .times = {"count", "steps"}},
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
