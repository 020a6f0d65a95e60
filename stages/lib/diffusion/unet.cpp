#include "stages/lib/diffusion/unet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "stages/lib/network/layers/attention.hpp"
#include "stages/lib/network/layers/linear.hpp"
#include "stages/lib/network/layers/pointwise.hpp"
#include "stages/lib/network/layers/rearrange.hpp"
#include "stages/lib/network/layers/scale_shift.hpp"

namespace dgprobe {
namespace {

/// The values in the largest layer of a batch. More would only leave the processor's caches.
constexpr int64_t kCpuBatchValues = 1 << 20;
constexpr int64_t kGpuBatchValues = 1 << 25;
constexpr int64_t kLargestBatch = 32;

constexpr Window kSameSize{.pad_before = 1, .pad_after = 1};

struct Feature {
  LayerGraph::Value value;
  int64_t channels;
};

Weights::Affine composed(const Weights::Affine& second, const Weights::Affine& first) {
  return {.weight = second.weight.mm(first.weight),
          .bias = second.bias.addmv(second.weight, first.bias)};
}

/// Each norm keeps its input, and each attention its weights. A pass needs a dozen layers more.
int64_t bytes_per_point(const UNetConfig& config) {
  const int64_t layers = config.layers_per_block + 1;
  int64_t pixels = config.height * config.width;
  int64_t values = 12 * config.activation_size();
  for (const UNetConfig::Level& level : config.levels) {
    values += 6 * layers * pixels * level.channels;
    if (level.attention_down || level.attention_up || &level == &config.levels.back()) {
      values += 2 * (layers + 1) * pixels *
                ((config.heads(level.channels) * pixels) + (4 * level.channels));
    }
    pixels /= 4;
  }
  return 4 * values;
}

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
    const auto norm_and_conv = [&](const char* number, Feature h, Feature added) {
      h = norm(name + ".norm" + number, h, config_.groups, true);
      const auto weights = weights_.affine(name + ".conv" + number, {channels, h.channels, 3, 3});
      return Feature{.value = graph_.add<Linear>({h.value, added.value}, weights, kSameSize),
                     .channels = channels};
    };
    const Feature h = norm_and_conv("1", x, linear(name + ".time_emb_proj", time_, channels));
    if (x.channels != channels)
      x = affine(name + ".conv_shortcut", x, {channels, x.channels, 1, 1}, {});
    x = norm_and_conv("2", h, x);
    if (factor != 1) x.value = graph_.add<Rearrange>({x.value}, Rearrange::scale(factor, 0));
    return x;
  }

  Feature attention(const std::string& name, Feature x, int64_t groups, double factor) {
    using Value = LayerGraph::Value;
    const Value normed = norm(name + ".group_norm", x, groups, false).value;
    const auto weights = [&](const char* part) {
      return weights_.affine(name + part, {x.channels, x.channels});
    };
    const auto apply = [&](const Weights::Affine& map, Value h) {
      return graph_.add<Linear>({h}, map);
    };
    const Weights::Affine q = weights(".to_q");
    const Weights::Affine k = weights(".to_k");
    const Weights::Affine v = weights(".to_v");
    Weights::Affine out = weights(".to_out.0");
    const int64_t heads = config_.heads(x.channels);
    std::vector<Value> qkv;
    if (heads == 1 && !q.weight.requires_grad()) {
      // Two maps do the work of four. K's moves to Q, less its bias, which softmax ignores. V's
      // moves to the output, as the attention weights sum to 1.
      qkv = {apply(composed({.weight = k.weight.t(), .bias = at::zeros_like(k.bias)}, q), normed),
             normed, normed};
      out = composed(out, v);
    } else {
      qkv = {apply(q, normed), apply(k, normed), apply(v, normed)};
    }
    return sum({.value = apply(out, graph_.add<Attention>(qkv, heads)), .channels = x.channels}, x,
               factor);
  }

  Feature affine(const std::string& name, Feature x, at::IntArrayRef shape, Window window) {
    return {.value = graph_.add<Linear>({x.value}, weights_.affine(name, shape), window),
            .channels = shape[0]};
  }

  Feature linear(const std::string& name, Feature x, int64_t channels) {
    return affine(name, x, {channels, x.channels}, {});
  }

  Feature conv(const std::string& name, Feature x, int64_t channels, Window window = kSameSize) {
    return affine(name, x, {channels, x.channels, 3, 3}, window);
  }

  Feature norm(const std::string& name, Feature x, int64_t groups, bool silu) {
    const ScaleShift::Options options{
        .groups = groups, .epsilon = config_.norm_epsilon, .activation = {.silu = silu}};
    x.value =
        graph_.add<ScaleShift>({x.value}, options, weights_.scale_and_shift(name, x.channels));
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
          .batch = std::clamp<int64_t>(values / config.activation_size(), 1, kLargestBatch),
          .bytes_per_point = bytes_per_point(config)});
}

}  // namespace dgprobe
