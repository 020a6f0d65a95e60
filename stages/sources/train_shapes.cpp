#include "stages/common/seeds.hpp"
#include "stages/common/trained_model.hpp"
#include "stages/lib/datasets/shapes.hpp"
#include "stages/lib/models/mlp_config.hpp"

namespace dgprobe {
namespace {

const std::vector<int64_t> kCloudShape{-1, 3};
/// Of each class in a step. With the noise in ± pairs, that makes 20 clouds.
constexpr int64_t kClouds = 2;
constexpr int64_t kPoints = 32;

Schedule schedule() { return Schedule::linear(100, 1e-4, 0.02); }

Json inspect(const Context& /*context*/) {
  return ModelFacts{.timesteps = schedule().steps(), .shape = kCloudShape, .needs_point = true}
      .json();
}

void run(Context& context) {
  MlpConfig config{.dimension = 3, .hidden = {64, 64, 64}, .frequencies = 32};
  for (const Shape& shape : shapes()) config.classes.emplace_back(shape.name);
  const at::Device device(context.device());
  const Schedule levels = schedule();
  Weights weights(stage_random(context).split("weights"), device);
  const Mlp model(config.options(), weights, levels);

  const Tensor classes = at::arange(std::ssize(shapes())).repeat_interleave(kClouds).repeat(2);
  const NoisePredictor predict = [&](const Tensor& x, const Tensor& t) {
    return model.predict(x, t, classes);
  };
  const auto loss = [&](int64_t step) {
    Random random = stage_random(context).split(step);
    std::vector<Tensor> clouds;
    for (const Shape& shape : shapes()) {
      clouds.push_back(
          standardised(shape, shape.sample(kClouds * kPoints, random)).view({kClouds, -1}));
    }
    return paired_denoising_loss(predict, levels, at::cat(clouds).to(device), random);
  };
  const ModelData file{.architecture = "mlp",
                       .config = pipeline::to_line(config),
                       .shape = kCloudShape,
                       .process = {.schedule = levels},
                       .weights = {}};
  train_and_write(context, file, weights, loss,
                  annealed(context.integer("steps"), context.real("learning_rate")));
}

const Stage stage(
    {
        .name = "train_shapes",
        .summary = "Trains a small model that does learn the five shapes: a pointwise MLP with "
                   "Fourier features, given the class, on standardised shapes. It has the schedule "
                   "of `train_luo_hu`.",
        .params = seeded({
            count("steps", 3000,
                  "Adam steps of 20 clouds of 32 points, with warm-up and cosine decay.", 0),
            real("learning_rate", 1e-2, "At its peak."),
        }),
        .output = "model",
        .writes = "`weights`, `betas`, and `raw/loss` for each step.",
        .cost = {.passes = 10, .times = {"steps"}},
        .on_device = true,
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
