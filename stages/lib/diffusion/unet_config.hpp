#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dgprobe {

/// The options of diffusers' UNet2DModel.
struct UNetConfig {
  struct Level {
    int64_t channels;
    bool attention_down;
    bool attention_up;
  };

  int64_t channels = 0;
  int64_t height = 0;
  int64_t width = 0;
  std::vector<Level> levels;  ///< From the finest.
  int64_t layers_per_block = 0;
  bool centre_input = false;

  int64_t time_channels = 0;
  double frequency_shift = 0;
  bool cosines_first = false;

  int64_t groups = 0;
  double norm_epsilon = 0;
  int64_t head_size = 0;  ///< 0 for a single head.
  int64_t downsample_padding = 0;

  bool middle = false;
  bool middle_attention = false;
  int64_t middle_attention_groups = 0;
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
