#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dgprobe {

/// The options of diffusers' UNet2DModel.
struct UNetConfig {
  struct Block {
    bool attends;
    bool resamples_by_resnet;
  };
  struct Level {
    int64_t channels;
    Block down;
    Block up;
  };
  enum class Function : std::uint8_t { silu, relu, gelu, mish };
  /// A class is a row of a table, or is embedded as a timestep is.
  enum class Labels : std::uint8_t { none, table, timestep };

  int64_t channels = 0;
  int64_t height = 0;
  int64_t width = 0;
  std::vector<Level> levels;  ///< From the finest.
  int64_t layers_per_block = 0;
  bool centre_input = false;
  /// As many channels again follow the prediction. They play no part in DDIM.
  bool learned_variance = false;
  Function activation = Function::silu;

  int64_t time_channels = 0;
  double frequency_shift = 0;
  bool cosines_first = false;
  /// If not 0, a table with this many rows takes the place of the sines and cosines.
  int64_t learned_timesteps = 0;
  /// The embedding scales and shifts each block's second norm, and is not added before it.
  bool scale_shift = false;
  Labels labels = Labels::none;
  int64_t classes = 0;

  int64_t groups = 0;
  double norm_epsilon = 0;
  int64_t head_size = 0;  ///< 0 for a single head.
  int64_t downsample_padding = 0;

  bool middle = false;
  bool middle_attention = false;
  int64_t middle_attention_groups = 0;  ///< 0 for no norm.
  double middle_scale = 0;

  /// Reads a config.json. An option that is not implemented is refused by name.
  static UNetConfig parse(const std::string& text);

  [[nodiscard]] int64_t heads(int64_t of_channels) const {
    return head_size == 0 ? 1 : of_channels / head_size;
  }

  /// The size of one image's largest layer, which sets batch sizes and thread counts.
  [[nodiscard]] int64_t activation_size() const { return height * width * levels.front().channels; }
};

}  // namespace dgprobe
