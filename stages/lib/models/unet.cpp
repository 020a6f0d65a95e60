#include "stages/lib/models/unet.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace dgprobe {
namespace {

/// Each norm keeps its input, and each attention its weights. A pass needs a dozen layers more.
int64_t bytes_per_point(const UNetConfig& config) {
  const int64_t layers = config.layers_per_block + 1;
  int64_t pixels = config.height * config.width;
  int64_t values = 12 * config.activation_size();
  for (const UNetConfig::Level& level : config.levels) {
    values += 6 * layers * pixels * level.channels;
    if (level.down.attends || level.up.attends || &level == &config.levels.back()) {
      values += 2 * (layers + 1) * pixels *
                ((config.heads(level.channels) * pixels) + (4 * level.channels));
    }
    pixels /= 4;
  }
  return 4 * values;
}

}  // namespace

UNet::UNet(UNetConfig config, Weights& weights)
    : config_(std::move(config)), device_(weights.device()), graph_(unet_graph(config_, weights)) {
  if (config_.learned_timesteps > 0)
    timestep_table_ = weights
                          .normal_buffer("time_proj.weight", config_.learned_timesteps,
                                         config_.levels[0].channels)
                          .cpu();
  if (config_.labels == UNetConfig::Labels::table)
    class_table_ =
        weights.normal_buffer("class_embedding.weight", config_.classes, config_.time_channels)
            .cpu();
  weights.check_all_used();
}

Tensor UNet::features(double t) const {
  return timestep_table_.defined() ? timestep_table_[static_cast<int64_t>(t)]
                                   : unet_context(config_, at::full({1}, t)).flatten();
}

std::shared_ptr<const Network> UNet::given(std::optional<int64_t> label) const {
  Tensor of_class = at::empty({0});
  if (label) {
    if (*label < 0 || *label >= config_.classes) {
      throw std::invalid_argument(config_.classes == 0
                                      ? "the model has no classes, but one was given"
                                      : fmt::format("the model has the classes 0 to {}, and not {}",
                                                    config_.classes - 1, *label));
    }
    of_class =
        class_table_.defined() ? class_table_[*label] : features(static_cast<double>(*label));
  } else if (config_.classes > 0) {
    throw MissingCondition("the model is conditioned on a class");
  }
  return std::make_shared<GraphNetwork>(
      graph_,
      [unet = *this, of_class](double t) {
        return Tensors{at::cat({unet.features(t), of_class}).view({1, 1, 1, -1})};
      },
      Network::Traits{.device = device_,
                      .batch = best_batch(config_.activation_size(), device_),
                      .bytes_per_point = bytes_per_point(config_)});
}

}  // namespace dgprobe
