#include "stages/lib/diffusion/unet_config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stages/lib/diffusion/config_reader.hpp"

namespace dgprobe {
namespace {

using nlohmann::json;

constexpr int64_t kMostChannels = 16'384;
constexpr int64_t kLongestSide = 2048;
constexpr size_t kMostLevels = 10;
constexpr int64_t kMostLayers = 64;

/// For each block, whether it has attention.
std::vector<bool> read_blocks(ConfigReader& config, const std::string& key,
                              const std::string& plain, const std::vector<std::string>& fallback,
                              size_t levels) {
  std::vector<bool> attention;
  for (const std::string& block : config.get(key, fallback)) {
    attention.push_back(block == "Attn" + plain);
    if (!attention.back() && block != plain) {
      config.refuse(key,
                    fmt::format("has {}; dgprobe implements {} and Attn{}", block, plain, plain));
    }
  }
  if (attention.size() != levels) config.refuse(key, "must be as long as block_out_channels");
  return attention;
}

std::vector<UNetConfig::Level> read_levels(ConfigReader& config) {
  const auto widths = config.get<std::vector<json>>("block_out_channels", {224, 448, 672, 896});
  if (widths.empty() || widths.size() > kMostLevels) {
    config.refuse("block_out_channels", fmt::format("must have 1 to {} levels", kMostLevels));
  }
  const std::vector<bool> down = read_blocks(
      config, "down_block_types", "DownBlock2D",
      {"DownBlock2D", "AttnDownBlock2D", "AttnDownBlock2D", "AttnDownBlock2D"}, widths.size());
  const std::vector<bool> up =
      read_blocks(config, "up_block_types", "UpBlock2D",
                  {"AttnUpBlock2D", "AttnUpBlock2D", "AttnUpBlock2D", "UpBlock2D"}, widths.size());
  std::vector<UNetConfig::Level> levels;
  levels.reserve(widths.size());
  for (size_t i = 0; i < widths.size(); ++i) {
    levels.push_back(
        {.channels = config.check_count("block_out_channels", widths[i], kMostChannels),
         .attention_down = down[i],
         .attention_up = up[widths.size() - 1 - i]});
  }
  return levels;
}

void read_size(ConfigReader& config, UNetConfig& unet) {
  const json size = config.raw("sample_size", nullptr);
  const bool pair = size.is_array() && size.size() == 2;
  unet.height = config.check_count("sample_size", pair ? size[0] : size, kLongestSide);
  unet.width = config.check_count("sample_size", pair ? size[1] : size, kLongestSide);
  const auto step = static_cast<int64_t>(1UL << (unet.levels.size() - 1));
  if (unet.height % step != 0 || unet.width % step != 0) {
    config.refuse("sample_size",
                  fmt::format("must be a multiple of {}, for this many levels", step));
  }
  unet.channels = config.count("in_channels", 3, kMostChannels);
  if (config.count("out_channels", 3, kMostChannels) != unet.channels) {
    config.refuse("out_channels", "must equal in_channels; a learned variance is not supported");
  }
}

/// A count for which null has a meaning of its own.
int64_t optional_count(ConfigReader& config, const std::string& key, const json& absent,
                       int64_t if_null) {
  const json value = config.raw(key, absent);
  return value.is_null() ? if_null : config.check_count(key, value, kMostChannels);
}

void check_divisions(const ConfigReader& config, const UNetConfig& unet) {
  const auto divides = [&](const char* key, int64_t part, int64_t channels) {
    if (part != 0 && channels % part != 0)
      config.refuse(key, fmt::format("does not divide {} channels", channels));
  };
  for (const UNetConfig::Level& level : unet.levels) {
    divides("norm_num_groups", unet.groups, level.channels);
    if (level.attention_down || level.attention_up)
      divides("attention_head_dim", unet.head_size, level.channels);
  }
  if (unet.middle && unet.middle_attention) {
    divides("attention_head_dim", unet.head_size, unet.levels.back().channels);
    divides("attn_norm_num_groups", unet.middle_attention_groups, unet.levels.back().channels);
  }
}

}  // namespace

UNetConfig UNetConfig::parse(const std::string& text) {
  ConfigReader config("config.json", text);
  config.require("_class_name", "UNet2DModel");
  config.require("act_fn", "silu");
  config.require("time_embedding_type", "positional");
  config.require("resnet_time_scale_shift", "default");
  config.require("downsample_type", "conv");
  config.require("upsample_type", "conv");
  config.require("class_embed_type", nullptr);
  config.require("num_class_embeds", nullptr);
  // These matter only in training, and to a learned time embedding.
  config.raw("dropout", nullptr);
  config.raw("num_train_timesteps", nullptr);

  UNetConfig unet;
  unet.levels = read_levels(config);
  read_size(config, unet);
  unet.layers_per_block = config.count("layers_per_block", 2, kMostLayers);
  unet.centre_input = config.get("center_input_sample", false);
  unet.time_channels =
      optional_count(config, "time_embedding_dim", nullptr, 4 * unet.levels[0].channels);
  unet.frequency_shift = config.get("freq_shift", 0.0);
  unet.cosines_first = config.get("flip_sin_to_cos", true);
  unet.groups = config.count("norm_num_groups", 32, kMostChannels);
  unet.norm_epsilon = config.get("norm_eps", 1e-5);
  unet.head_size = optional_count(config, "attention_head_dim", 8, 0);
  unet.downsample_padding = config.raw("downsample_padding", 1) == 0 ? 0 : 1;
  config.require("downsample_padding", unet.downsample_padding);

  unet.middle = !config.raw("mid_block_type", "UNetMidBlock2D").is_null();
  if (unet.middle) config.require("mid_block_type", "UNetMidBlock2D");
  unet.middle_attention = config.get("add_attention", true);
  unet.middle_attention_groups =
      optional_count(config, "attn_norm_num_groups", nullptr, unet.groups);
  unet.middle_scale = config.get("mid_block_scale_factor", 1.0);
  config.check_all_read();
  check_divisions(config, unet);
  return unet;
}

}  // namespace dgprobe
