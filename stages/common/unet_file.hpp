#pragma once

#include "pipeline/core/error.hpp"
#include "stages/common/footprint.hpp"
#include "stages/common/model_file.hpp"
#include "stages/lib/models/unet.hpp"

namespace dgprobe {

/// A model that a stage has made, and what running it takes.
struct SizedModel {
  ModelFile file;
  pipeline::Needs needs;

  [[nodiscard]] pipeline::Json facts() const {
    pipeline::Json facts = model_facts(file.scheduler.schedule.steps(), file.shape);
    facts.update({{"needs", needs},
                  {"latent", file.latent},
                  {"steps_offset", file.scheduler.sampler.offset},
                  {"spacing", file.scheduler.sampler.spacing}});
    if (file.labels.size() == 1) {
      facts["fixes"]["guidance"] =
          "guidance needs the class that this model was trained to take as no class, which is "
          "often its last; give it as --set null_class=N";
    }
    return facts;
  }
};

/// Checks each weight's name and shape, or makes it if `weights` are fresh.
inline SizedModel unet_model(const std::string& config_text, Weights weights,
                             const SchedulerConfig& scheduler,
                             const std::vector<int64_t>& labels = {}) {
  const UNetConfig config = UNetConfig::parse(config_text);
  if (config.learned_timesteps > 0 && config.learned_timesteps < scheduler.schedule.steps())
    throw pipeline::InputError("the scheduler's num_train_timesteps is more than the UNet's");
  const UNet unet(config, weights);
  Network::Traits traits = (labels.empty() ? unet.given() : unet.given(labels.front()))->traits;
  if (labels.size() > 1)
    traits.bytes_per_point += unet.given(labels.back())->traits.bytes_per_point;
  int64_t bytes = 0;
  for (const auto& [name, tensor] : weights.tensors()) bytes += 4 * tensor.numel();
  // Without its metadata and layout, so that saving a checkpoint again reruns nothing after this.
  pipeline::Json options = pipeline::Json::parse(config_text);
  std::erase_if(options.get_ref<pipeline::Json::object_t&>(),
                [](const auto& entry) { return entry.first.starts_with('_'); });
  return {.file = {.architecture = "unet",
                   .config = pipeline::to_line(options),
                   .shape = {config.channels, config.height, config.width},
                   .scheduler = scheduler,
                   .weights = weights.tensors(),
                   .labels = labels},
          .needs = model_needs(traits, bytes, config.activation_size(),
                               config.channels * config.height * config.width)};
}

}  // namespace dgprobe
