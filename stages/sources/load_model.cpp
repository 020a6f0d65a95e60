#include <algorithm>

#include "stages/common/declare.hpp"
#include "stages/common/model_file.hpp"
#include "stages/lib/diffusion/checkpoint.hpp"
#include "stages/lib/diffusion/unet.hpp"

namespace dgprobe {
namespace {

/// Up to CIFAR-10's size, one thread for each task is the most efficient use of the cores. Larger
/// models share them, so that fewer copies are in memory.
constexpr int64_t kValuesPerThread = 1 << 17;

Json inspect(const Context& context) {
  const Checkpoint checkpoint = Checkpoint::read(context.path("source"));
  const UNetConfig config = UNetConfig::parse(checkpoint.unet_config);
  const SchedulerConfig scheduler = SchedulerConfig::parse(checkpoint.scheduler_config);
  Weights weights(checkpoint.weights);
  unet_network(config, weights);  // checks each weight's name and shape
  return model_facts(scheduler.schedule.steps(), {config.channels, config.height, config.width},
                     false, std::max<int64_t>(1, config.activation_size() / kValuesPerThread));
}

void run(Context& context) {
  const Checkpoint checkpoint = Checkpoint::read(context.path("source"));
  const UNetConfig config = UNetConfig::parse(checkpoint.unet_config);
  // Without its metadata and layout, so that saving a checkpoint again reruns nothing after this.
  Json options = Json::parse(checkpoint.unet_config);
  std::erase_if(options.get_ref<Json::object_t&>(),
                [](const auto& entry) { return entry.first.starts_with('_'); });
  ModelFile{.architecture = "unet",
            .config = pipeline::to_line(options),
            .shape = {config.channels, config.height, config.width},
            .scheduler = SchedulerConfig::parse(checkpoint.scheduler_config),
            .weights = checkpoint.weights}
      .write(context.output());
}

const Stage stage(
    {
        .name = "load_model",
        .summary = "Reads a diffusers `UNet2DModel` with safetensors weights, and its scheduler.",
        .params = {{.name = "source",
                    .type = Type::folder,
                    .doc = "What a pipeline's `save_pretrained` wrote.",
                    .extensions = {".json", ".safetensors"}}},
        .output = "model",
        .writes = "`weights` and `betas`.",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
