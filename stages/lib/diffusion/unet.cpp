#include "stages/lib/diffusion/unet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "stages/lib/network/layers/attention.hpp"
#include "stages/lib/network/layers/group_norm.hpp"
#include "stages/lib/network/layers/linear.hpp"
#include "stages/lib/network/layers/pointwise.hpp"
#include "stages/lib/network/layers/rearrange.hpp"

namespace dgprobe {
namespace {

/// The values in the largest layer of a batch. More would only leave the processor's caches.
constexpr int64_t kCpuBatchValues = 1 << 20;
constexpr int64_t kGpuBatchValues = 1 << 25;
constexpr int64_t kLargestBatch = 32;

struct Feature {
  LayerGraph::Value value;
  int64_t channels;
};

class UNetBuilder {
 public:
  UNetBuilder(const UNetConfig& config, Weights& weights, LayerGraph& graph)
      : config_(config), weights_(weights), graph_(graph), time_(embed_time()) {}

  void build() {
    const auto image = Rearrange::to_image(config_.channels, config_.height, config_.width);
    Feature x{.value = graph_.add<Rearrange>({LayerGraph::kInput}, image),
              .channels = config_.channels};
    if (config_.centre_input) x.value = graph_.add<Rearrange>({x.value}, Rearrange::scale(2, -1));
    x = conv("conv_in", x, config_.levels[0].channels);
    skips_.push_back(x);
    for (size_t level = 0; level < config_.levels.size(); ++level) x = down(level, x);
    if (config_.middle) x = middle(x);
    for (size_t block = 0; block < config_.levels.size(); ++block) x = up(block, x);
    x = conv("conv_out", norm("conv_norm_out", x, config_.groups, true), config_.channels);
    graph_.add<Rearrange>({x.value}, Rearrange::inverse(image));
  }

 private:
  Feature embed_time() {
    Feature time{.value = LayerGraph::kContext, .channels = config_.levels[0].channels};
    for (const char* name : {"time_embedding.linear_1", "time_embedding.linear_2"}) {
      time = linear(name, time, config_.time_channels);
      time.value = graph_.add<Activation>({time.value}, Activation::Kind::silu);
    }
    return time;
  }

  Feature down(size_t level, Feature x) {
    const std::string name = fmt::format("down_blocks.{}", level);
    const UNetConfig::Level& size = config_.levels[level];
    for (int64_t i = 0; i < config_.layers_per_block; ++i) {
      x = skips_.emplace_back(block_layer(name, i, x, size.channels, size.attention_down));
    }
    if (level + 1 == config_.levels.size()) return x;
    const Window halve{.stride = 2, .pad_before = config_.downsample_padding, .pad_after = 1};
    return skips_.emplace_back(conv(name + ".downsamplers.0.conv", x, x.channels, halve));
  }

  Feature middle(Feature x) {
    const double factor = 1 / config_.middle_scale;
    x = resnet("mid_block.resnets.0", x, x.channels, factor);
    if (config_.middle_attention) {
      x = attention("mid_block.attentions.0", x, config_.middle_attention_groups, factor);
    }
    return resnet("mid_block.resnets.1", x, x.channels, factor);
  }

  Feature up(size_t block, Feature x) {
    const std::string name = fmt::format("up_blocks.{}", block);
    const size_t level = config_.levels.size() - 1 - block;
    const UNetConfig::Level& size = config_.levels[level];
    for (int64_t i = 0; i <= config_.layers_per_block; ++i) {
      const Feature skip = skips_.back();
      skips_.pop_back();
      x = {.value = graph_.add<Concatenate>({x.value, skip.value}, x.channels),
           .channels = x.channels + skip.channels};
      x = block_layer(name, i, x, size.channels, size.attention_up);
    }
    if (level == 0) return x;
    x.value = graph_.add<Rearrange>({x.value}, Rearrange::upsample());
    return conv(name + ".upsamplers.0.conv", x, x.channels);
  }

  Feature block_layer(const std::string& block, int64_t i, Feature x, int64_t channels,
                      bool attends) {
    x = resnet(fmt::format("{}.resnets.{}", block, i), x, channels, 1);
    return attends ? attention(fmt::format("{}.attentions.{}", block, i), x, config_.groups, 1) : x;
  }

  Feature resnet(const std::string& name, Feature x, int64_t channels, double factor) {
    Feature h = conv(name + ".conv1", norm(name + ".norm1", x, config_.groups, true), channels);
    h = sum(h, linear(name + ".time_emb_proj", time_, channels), 1);
    h = conv(name + ".conv2", norm(name + ".norm2", h, config_.groups, true), channels);
    if (x.channels != channels)
      x = affine(name + ".conv_shortcut", x, {channels, x.channels, 1, 1}, {});
    return sum(h, x, factor);
  }

  Feature attention(const std::string& name, Feature x, int64_t groups, double factor) {
    const Feature normed = norm(name + ".group_norm", x, groups, false);
    std::vector<LayerGraph::Value> qkv;
    for (const char* part : {".to_q", ".to_k", ".to_v"})
      qkv.push_back(linear(name + part, normed, x.channels).value);
    const int64_t heads = config_.head_size == 0 ? 1 : x.channels / config_.head_size;
    const Feature attended{.value = graph_.add<Attention>(qkv, heads), .channels = x.channels};
    return sum(linear(name + ".to_out.0", attended, x.channels), x, factor);
  }

  Feature affine(const std::string& name, Feature x, at::IntArrayRef shape, Window window) {
    return {.value = graph_.add<Linear>({x.value}, weights_.affine(name, shape), window),
            .channels = shape[0]};
  }

  Feature linear(const std::string& name, Feature x, int64_t channels) {
    return affine(name, x, {channels, x.channels}, {});
  }

  Feature conv(const std::string& name, Feature x, int64_t channels,
               Window window = {.pad_before = 1, .pad_after = 1}) {
    return affine(name, x, {channels, x.channels, 3, 3}, window);
  }

  Feature norm(const std::string& name, Feature x, int64_t groups, bool silu) {
    const GroupNorm::Options options{
        .groups = groups, .epsilon = config_.norm_epsilon, .silu = silu};
    x.value = graph_.add<GroupNorm>({x.value}, weights_.scale_and_shift(name, x.channels), options);
    return x;
  }

  Feature sum(Feature a, Feature b, double factor) {
    return {.value = graph_.add<Sum>({a.value, b.value}, factor), .channels = a.channels};
  }

  const UNetConfig& config_;
  Weights& weights_;
  LayerGraph& graph_;
  Feature time_;
  std::vector<Feature> skips_;
};

}  // namespace

std::shared_ptr<const LayerGraph> unet_graph(const UNetConfig& config, Weights& weights) {
  auto graph = std::make_shared<LayerGraph>();
  UNetBuilder(config, weights, *graph).build();
  return graph;
}

// In single precision, like the network's training: at t near 1000 the rounding of the angles is
// as large as the accuracy that we promise.
Tensor unet_context(const UNetConfig& config, const Tensor& t) {
  const int64_t channels = config.levels[0].channels;
  const int64_t half = channels / 2;
  const Tensor exponents = -std::log(10'000.0) * at::arange(half, at::kFloat) /
                           (static_cast<double>(half) - config.frequency_shift);
  const Tensor angles = t.to(at::kFloat).view({-1, 1, 1, 1}) * exponents.exp();
  const Tensor waves = config.cosines_first ? at::cat({angles.cos(), angles.sin()}, -1)
                                            : at::cat({angles.sin(), angles.cos()}, -1);
  return at::constant_pad_nd(waves, {0, channels % 2});
}

std::shared_ptr<const Network> unet_network(const UNetConfig& config, Weights& weights) {
  auto graph = unet_graph(config, weights);
  weights.check_all_used();
  const int64_t values = weights.device().is_cpu() ? kCpuBatchValues : kGpuBatchValues;
  return std::make_shared<GraphNetwork>(
      std::move(graph), [config](int64_t t) { return unet_context(config, at::full({1}, t)); },
      Network::Traits{
          .device = weights.device(),
          .batch = std::clamp<int64_t>(values / config.activation_size(), 1, kLargestBatch)});
}

}  // namespace dgprobe
