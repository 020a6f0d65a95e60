#include "stages/common/model_artifact.hpp"
#include "stages/common/seeds.hpp"
#include "stages/common/trained_model.hpp"
#include "stages/lib/models/luo_hu.hpp"

namespace dgprobe {
namespace {

const std::vector<int64_t> kCloudShape{-1, 3};

Schedule schedule_of(const Context& context) {
  return Schedule::linear(context.integer("timesteps"), context.real("beta_first"),
                          context.real("beta_last"));
}

Json inspect(const Context& context) {
  if (context.facts("clouds").at("items") < context.integer("batch")) {
    throw InputError(
        "there are fewer clouds than one batch; lower this node's 'batch', as in --set "
        "model.batch=4");
  }
  return ModelFacts{
      .timesteps = schedule_of(context).steps(), .shape = kCloudShape, .needs_point = true}
      .json();
}

void run(Context& context) {
  std::vector<Tensor> items;
  for (const auto& item : context.inputs("clouds")) items.push_back(read_tensor(item.open(), "x"));
  const at::Device device(context.device());
  const Tensor clouds = at::stack(items).to(device);

  const Schedule schedule = schedule_of(context);
  Weights weights(stage_random(context).split("weights"), device);
  const LuoHu model(weights, schedule);

  const int64_t batch = context.integer("batch");
  const int64_t batches = clouds.size(0) / batch;
  const auto loss = [&](int64_t step) {
    const Tensor order =
        stage_random(context).split("order").split(step / batches).permutation(clouds.size(0));
    const Tensor x0 =
        clouds.index_select(0, order.narrow(0, step % batches * batch, batch).to(device));
    Random random = stage_random(context).split("noise").split(step);
    const Tensor t = random.integers(batch, schedule.steps()).to(device);
    const Tensor noise = random.normal(batch, x0[0].numel()).to(device);
    passes().forward += batch;
    passes().adjoint += batch;
    const Tensor z = model.encode(x0, /*training=*/true);
    return at::mse_loss(model.predict(add_noise(schedule, x0.flatten(1), noise, t), t, z), noise);
  };
  const ModelData file{.architecture = "luo_hu",
                       .config = "{}",
                       .shape = kCloudShape,
                       .process = {.schedule = schedule},
                       .weights = {}};
  train_and_write(context, file, weights, loss,
                  {.steps = context.integer("epochs") * batches,
                   .learning_rate = context.real("learning_rate"),
                   .max_gradient_norm = context.real("max_gradient_norm")});
}

const Stage stage(
    {
        .name = "train_luo_hu",
        .summary = "Trains Luo and Hu's point-cloud encoder and denoiser. The order of its sums is "
                   "the same whatever `-j` is.",
        .inputs = {{.name = "clouds", .accepts = "shapes"}},
        .params = seeded({
            count(
                "epochs", 50,
                "Passes over the clouds, in a fresh order each; a last partial batch is left out.",
                0),
            count("batch", 16, "Clouds in each step.", 2),
            real("learning_rate", 2e-3, "Adam's."),
            real("max_gradient_norm", 10, "Longer gradients are scaled down to this.", 1e-6),
            count("timesteps", 100, "T."),
            real("beta_first", 1e-4, "β at t = 0.", 0, 1),
            real("beta_last", 0.02, "β at t = T − 1.", 0, 1),
        }),
        .output = "model",
        .writes = "`weights`, `betas`, and `raw/loss` for each step.",
        .cost = {.passes = 2000, .times = {"epochs"}},
        .needs = {.threads = 4},
        .on_device = true,
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
