#include "stages/lib/models/unet_config.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "stages/lib/formats/config_reader.hpp"

namespace dgprobe {
namespace {

using nlohmann::json;

constexpr int64_t kMostChannels = 16'384;
constexpr int64_t kLongestSide = 2048;
constexpr size_t kMostLevels = 10;
constexpr int64_t kMostLayers = 64;
constexpr int64_t kMostRows = 1'000'000;

/// `kinds` are the plain block, the one with attention, and the one that resamples by a ResNet.
/// Only the second heeds `way`sample_type.
std::vector<UNetConfig::Block> read_blocks(ConfigReader& config, const std::string& way,
                                           const std::vector<std::string>& kinds,
                                           const std::vector<std::string>& fallback,
                                           size_t levels) {
  const std::string key = way + "_block_types";
  const std::string type = way + "sample_type";
  const bool by_resnet =
      !config.raw(type, nullptr).is_null() && config.choice(type, {"conv", "resnet"}) == 1;
  std::vector<UNetConfig::Block> blocks;
  for (const std::string& block : config.get(key, fallback)) {
    if (!std::ranges::contains(kinds, block))
      config.refuse(key,
                    fmt::format("has {}; dgprobe implements {}", block, fmt::join(kinds, ", ")));
    const bool attends = block == kinds[1];
    blocks.push_back(
        {.attends = attends, .resamples_by_resnet = attends ? by_resnet : block == kinds[2]});
  }
  if (blocks.size() != levels) config.refuse(key, "must be as long as block_out_channels");
  return blocks;
}

std::vector<UNetConfig::Level> read_levels(ConfigReader& config) {
  const auto widths = config.get<std::vector<json>>("block_out_channels", {224, 448, 672, 896});
  if (widths.empty() || widths.size() > kMostLevels) {
    config.refuse("block_out_channels", fmt::format("must have 1 to {} levels", kMostLevels));
  }
  const auto down = read_blocks(
      config, "down", {"DownBlock2D", "AttnDownBlock2D", "ResnetDownsampleBlock2D"},
      {"DownBlock2D", "AttnDownBlock2D", "AttnDownBlock2D", "AttnDownBlock2D"}, widths.size());
  const auto up =
      read_blocks(config, "up", {"UpBlock2D", "AttnUpBlock2D", "ResnetUpsampleBlock2D"},
                  {"AttnUpBlock2D", "AttnUpBlock2D", "AttnUpBlock2D", "UpBlock2D"}, widths.size());
  std::vector<UNetConfig::Level> levels;
  levels.reserve(widths.size());
  for (size_t i = 0; i < widths.size(); ++i) {
    levels.push_back(
        {.channels = config.check_count("block_out_channels", widths[i], kMostChannels),
         .down = down[i],
         .up = up[widths.size() - 1 - i]});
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
  const int64_t outputs = config.count("out_channels", 3, kMostChannels);
  unet.learned_variance = outputs == 2 * unet.channels;
  if (outputs != unet.channels && !unet.learned_variance)
    config.refuse("out_channels", "must be in_channels, or twice that with a learned variance");
}

/// A count for which null has a meaning of its own.
int64_t optional_count(ConfigReader& config, const std::string& key, const json& absent,
                       int64_t if_null) {
  const json value = config.raw(key, absent);
  return value.is_null() ? if_null : config.check_count(key, value, kMostChannels);
}

void read_embeddings(ConfigReader& config, UNetConfig& unet) {
  unet.time_channels =
      optional_count(config, "time_embedding_dim", nullptr, 4 * unet.levels[0].channels);
  unet.frequency_shift = config.get("freq_shift", 0.0);
  unet.cosines_first = config.get("flip_sin_to_cos", true);
  const json timesteps = config.raw("num_train_timesteps", nullptr);
  if (config.choice("time_embedding_type", {"positional", "learned"}) == 1)
    unet.learned_timesteps = config.check_count("num_train_timesteps", timesteps, kMostRows);
  unet.scale_shift = config.choice("resnet_time_scale_shift", {"default", "scale_shift"}) == 1;

  const json classes = config.raw("num_class_embeds", nullptr);
  if (!config.raw("class_embed_type", nullptr).is_null()) {
    config.require("class_embed_type", "timestep");
    unet.labels = UNetConfig::Labels::timestep;
    unet.classes = unet.learned_timesteps > 0 ? unet.learned_timesteps : kMostRows;
  } else if (!classes.is_null()) {
    unet.labels = UNetConfig::Labels::table;
    unet.classes = config.check_count("num_class_embeds", classes, kMostRows);
  }
}

void check_divisions(const ConfigReader& config, const UNetConfig& unet) {
  const auto check = [&](const char* key, int64_t groups, int64_t channels, bool attends) {
    if (groups != 0 && channels % groups != 0)
      config.refuse(key, fmt::format("does not divide {} channels", channels));
    if (attends && unet.head_size > channels)
      config.refuse("attention_head_dim", fmt::format("is more than {} channels", channels));
  };
  for (const UNetConfig::Level& level : unet.levels)
    check("norm_num_groups", unet.groups, level.channels, level.down.attends || level.up.attends);
  if (unet.middle && unet.middle_attention)
    check("attn_norm_num_groups", unet.middle_attention_groups, unet.levels.back().channels, true);
}

}  // namespace

UNetConfig UNetConfig::parse(const std::string& text) {
  ConfigReader config("config.json", text);
  config.require("_class_name", "UNet2DModel");
  // These matter only in training. All but the first are the state that EMAModel saves here.
  for (const char* key : {"dropout", "decay", "min_decay", "optimization_step", "update_after_step",
                          "use_ema_warmup", "inv_gamma", "power"})
    config.raw(key, nullptr);

  UNetConfig unet;
  unet.levels = read_levels(config);
  read_size(config, unet);
  unet.layers_per_block = config.count("layers_per_block", 2, kMostLayers);
  unet.centre_input = config.get("center_input_sample", false);
  read_embeddings(config, unet);
  // In the order of `Function`, and then another name for the first.
  unet.activation =
      static_cast<Function>(config.choice("act_fn", {"silu", "relu", "gelu", "mish", "swish"}) % 4);
  unet.groups = config.count("norm_num_groups", 32, kMostChannels);
  unet.norm_epsilon = config.get("norm_eps", 1e-5);
  unet.head_size = optional_count(config, "attention_head_dim", 8, 0);
  unet.downsample_padding = config.raw("downsample_padding", 1) == 0 ? 0 : 1;
  config.require("downsample_padding", unet.downsample_padding);

  unet.middle = !config.raw("mid_block_type", "UNetMidBlock2D").is_null();
  if (unet.middle) config.require("mid_block_type", "UNetMidBlock2D");
  unet.middle_attention = config.get("add_attention", true);
  unet.middle_attention_groups =
      optional_count(config, "attn_norm_num_groups", nullptr, unet.scale_shift ? 0 : unet.groups);
  unet.middle_scale = config.get("mid_block_scale_factor", 1.0);
  config.check_all_read();
  check_divisions(config, unet);
  return unet;
}

}  // namespace dgprobe
