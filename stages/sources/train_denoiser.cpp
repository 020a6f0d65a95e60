#include <numeric>

#include "stages/common/manifold_file.hpp"
#include "stages/common/seeds.hpp"
#include "stages/common/trained_model.hpp"
#include "stages/lib/models/mlp_config.hpp"
#include "stages/lib/models/unet_graph.hpp"

namespace dgprobe {
namespace {

Json inspect(const Context& context) {
  return ModelFacts{.timesteps = ddpm_schedule().steps(),
                    .shape = manifold_input_spec(context).shape()}
      .json();
}

/// Each of these describes its network in `file`, and returns it.
NoisePredictor small_unet(ModelData& file, Weights& weights, int64_t width) {
  file.architecture = "unet";
  file.config = pipeline::to_line({{"sample_size", file.shape.back()},
                                   {"in_channels", 1},
                                   {"out_channels", 1},
                                   {"block_out_channels", {width, 2 * width}},
                                   {"down_block_types", std::vector<std::string>(2, "DownBlock2D")},
                                   {"up_block_types", std::vector<std::string>(2, "UpBlock2D")},
                                   {"layers_per_block", 1},
                                   {"norm_num_groups", std::gcd(width, 4)},
                                   {"add_attention", false}});
  const UNetConfig config = UNetConfig::parse(file.config);
  return [config, graph = unet_graph(config, weights)](const Tensor& x, const Tensor& t) {
    return graph->forward(x, unet_context(config, t).to(x.device()));
  };
}

NoisePredictor mlp(ModelData& file, Weights& weights, int64_t width) {
  const MlpConfig config{.dimension = file.shape.front(), .hidden = {width, width, width}};
  file.architecture = "mlp";
  file.config = pipeline::to_line(config);
  return [model = Mlp(config.options(), weights, file.process.schedule)](
             const Tensor& x, const Tensor& t) { return model.predict(x, t, at::zeros_like(t)); };
}

void run(Context& context) {
  ModelData file = read_manifold_input(context);
  const Manifold manifold = to_manifold(file);
  const at::Device device(context.device());
  Weights weights(stage_random(context).split("weights"), device);
  const int64_t width = context.integer("width");
  const NoisePredictor predict =
      file.shape.size() == 3 ? small_unet(file, weights, width) : mlp(file, weights, width);

  const auto loss = [&](int64_t step) {
    Random random = stage_random(context).split(step);
    std::vector<Tensor> pieces;
    pieces.reserve(manifold.spec.dimensions.size());
    for (int64_t k = 0; k < std::ssize(manifold.spec.dimensions); ++k) {
      pieces.push_back(manifold.sample(k, context.integer("batch"), random));
    }
    return paired_denoising_loss(predict, file.process.schedule, at::cat(pieces).to(device),
                                 random);
  };
  train_and_write(context, file, weights, loss,
                  annealed(context.integer("steps"), context.real("learning_rate")));
}

const Stage stage(
    {
        .name = "train_denoiser",
        .summary = "Trains a noise predictor on fresh points of a manifold: a two-level UNet for "
                   "images, and otherwise an MLP with three hidden layers. σ is log-uniform over "
                   "Google's schedule.",
        .inputs = {manifold_input()},
        .params = seeded({
            count("width", 512, "The MLP's hidden width, or the UNet's first level's channels.", 2,
                  8192),
            count("steps", 10'000,
                  "Adam steps, with warm-up and cosine decay. 0 leaves the network untrained.", 0),
            count("batch", 40,
                  "Points from each piece in a step. Each is used with noise n and −n.", 1, 10'000),
            real("learning_rate", 2e-3, "At its peak."),
        }),
        .output = "model",
        .writes = "`weights`, `betas`, and `raw/loss` for each step.",
        .cost = {.passes = 15, .times = {"steps"}},
        .on_device = true,
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
