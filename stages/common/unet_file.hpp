#pragma once

#include "stages/common/footprint.hpp"
#include "stages/common/model_file.hpp"
#include "stages/lib/diffusion/unet.hpp"

namespace dgprobe {

/// A model that a stage has made, and what running it takes.
struct SizedModel {
  ModelFile file;
  pipeline::Needs needs;

  [[nodiscard]] pipeline::Json facts() const {
    pipeline::Json facts = model_facts(file.scheduler.schedule.steps(), file.shape);
    facts["needs"] = needs;
    return facts;
  }
};

/// Checks each weight's name and shape, or makes it if `weights` are fresh.
inline SizedModel unet_model(const std::string& config_text, Weights weights,
                             const SchedulerConfig& scheduler) {
  const UNetConfig config = UNetConfig::parse(config_text);
  const Network::Traits traits = unet_network(config, weights)->traits;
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
                   .weights = weights.tensors()},
          .needs = model_needs(traits, bytes, config.activation_size(),
                               config.channels * config.height * config.width)};
}

}  // namespace dgprobe
