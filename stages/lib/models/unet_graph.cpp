#include "stages/lib/models/unet_graph.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "stages/lib/network/layers/attention.hpp"
#include "stages/lib/network/layers/linear.hpp"
#include "stages/lib/network/layers/pointwise.hpp"
#include "stages/lib/network/layers/rearrange.hpp"
#include "stages/lib/network/layers/scale_shift.hpp"

namespace dgprobe {
namespace {

constexpr Window kSameSize{.pad_before = 1, .pad_after = 1};

struct Feature {
  LayerGraph::Value value;
  int64_t channels;
};

Weights::Affine composed(const Weights::Affine& second, const Weights::Affine& first) {
  return {.weight = second.weight.mm(first.weight),
          .bias = second.bias.addmv(second.weight, first.bias)};
}

Weights::Affine rows_of(const Weights::Affine& map, int64_t first, int64_t count) {
  return {.weight = map.weight.narrow(0, first, count), .bias = map.bias.narrow(0, first, count)};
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
    x = norm("conv_norm_out", x, config_.groups, {.silu = true});
    const int64_t outputs = config_.channels * (config_.learned_variance ? 2 : 1);
    const Weights::Affine last = weights_.affine("conv_out", {outputs, x.channels, 3, 3});
    x.value = graph_.add<Linear>(
        {x.value}, config_.learned_variance ? rows_of(last, 0, config_.channels) : last, kSameSize);
    graph_.add<Rearrange>({x.value}, Rearrange::transposed(image));
  }

 private:
  Feature embed(const std::string& name, Feature x) {
    x = linear(name + ".linear_1", x, config_.time_channels);
    x.value = graph_.add<Activation>({x.value}, Activation::Kind::silu);
    return linear(name + ".linear_2", x, config_.time_channels);
  }

  Feature context(int64_t first, int64_t channels) {
    return {.value = graph_.add<Rearrange>({LayerGraph::kContext},
                                           Rearrange::channels(first, first + channels)),
            .channels = channels};
  }

  Feature embed_time() {
    const int64_t waves = config_.levels[0].channels;
    Feature time = embed("time_embedding", context(0, waves));
    if (config_.labels == UNetConfig::Labels::table)
      time = sum(time, context(waves, time.channels), 1);
    if (config_.labels == UNetConfig::Labels::timestep)
      time = sum(time, embed("class_embedding", context(waves, waves)), 1);
    return activate(time);
  }

  Feature activate(Feature x) {
    using enum Activation::Kind;
    constexpr std::array kKinds{silu, relu, gelu, mish};
    x.value = graph_.add<Activation>({x.value}, kKinds.at(static_cast<size_t>(config_.activation)));
    return x;
  }

  Feature down(size_t level, Feature x) {
    const std::string name = fmt::format("down_blocks.{}", level);
    const UNetConfig::Level& size = config_.levels[level];
    for (int64_t i = 0; i < config_.layers_per_block; ++i) {
      x = skips_.emplace_back(block_layer(name, i, x, size.channels, size.down.attends));
    }
    if (level + 1 == config_.levels.size()) return x;
    if (size.down.resamples_by_resnet)
      return skips_.emplace_back(
          resnet(name + ".downsamplers.0", x, x.channels, 1, Rearrange::downsample()));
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
      x = {.value = graph_.add<Concatenate>({x.value, skip.value},
                                            std::vector{x.channels, skip.channels}),
           .channels = x.channels + skip.channels};
      x = block_layer(name, i, x, size.channels, size.up.attends);
    }
    if (level == 0) return x;
    if (size.up.resamples_by_resnet)
      return resnet(name + ".upsamplers.0", x, x.channels, 1, Rearrange::upsample());
    x.value = graph_.add<Rearrange>({x.value}, Rearrange::upsample());
    return conv(name + ".upsamplers.0.conv", x, x.channels);
  }

  Feature block_layer(const std::string& block, int64_t i, Feature x, int64_t channels,
                      bool attends) {
    x = resnet(fmt::format("{}.resnets.{}", block, i), x, channels, 1);
    return attends ? attention(fmt::format("{}.attentions.{}", block, i), x, config_.groups, 1) : x;
  }

  /// h·(1 + s) + b after the norm's own scale and shift is one scale and shift, and both are affine
  /// in the embedding.
  std::vector<LayerGraph::Value> modulation(const std::string& name, int64_t channels) {
    const Weights::Affine own = weights_.scale_and_shift(name + ".norm2", channels);
    const Weights::Affine both =
        weights_.affine(name + ".time_emb_proj", {2 * channels, time_.channels});
    const Weights::Affine s = rows_of(both, 0, channels);
    const Weights::Affine b = rows_of(both, channels, channels);
    const Weights::Affine scale{.weight = own.weight.unsqueeze(1) * s.weight,
                                .bias = own.weight * (1 + s.bias)};
    const Weights::Affine shift{.weight = own.bias.unsqueeze(1) * s.weight + b.weight,
                                .bias = own.bias * (1 + s.bias) + b.bias};
    return {graph_.add<Linear>({time_.value}, scale), graph_.add<Linear>({time_.value}, shift)};
  }

  Feature resnet(const std::string& name, Feature x, int64_t channels, double factor,
                 const Rearrange::Maps& resample = {}) {
    const bool fused = config_.activation == UNetConfig::Function::silu;
    const auto convolve = [&](const char* which, Feature h, std::vector<LayerGraph::Value> inputs) {
      inputs.insert(inputs.begin(), h.value);
      const auto weights = weights_.affine(name + which, {channels, h.channels, 3, 3});
      return Feature{.value = graph_.add<Linear>(inputs, weights, kSameSize), .channels = channels};
    };
    Feature h = norm(name + ".norm1", x, config_.groups, {.silu = fused});
    if (!fused) h = activate(h);
    if (resample.apply) {
      for (Feature* branch : {&h, &x})
        branch->value = graph_.add<Rearrange>({branch->value}, resample);
    }
    if (config_.scale_shift) {
      std::vector<LayerGraph::Value> inputs = modulation(name, channels);
      h = convolve(".conv1", h, {});
      inputs.insert(inputs.begin(), h.value);
      h.value = graph_.add<ScaleShift>(inputs, norm_options(config_.groups, {.silu = fused}));
    } else {
      h = convolve(".conv1", h, {linear(name + ".time_emb_proj", time_, channels).value});
      h = norm(name + ".norm2", h, config_.groups, {.silu = fused});
    }
    if (!fused) h = activate(h);
    if (x.channels != channels)
      x = affine(name + ".conv_shortcut", x, {channels, x.channels, 1, 1}, {});
    x = convolve(".conv2", h, {x.value});
    if (factor != 1) x.value = graph_.add<Rearrange>({x.value}, Rearrange::scale(factor, 0));
    return x;
  }

  Feature attention(const std::string& name, Feature x, int64_t groups, double factor) {
    using Value = LayerGraph::Value;
    const Value normed = groups == 0 ? x.value : norm(name + ".group_norm", x, groups, {}).value;
    const int64_t heads = config_.heads(x.channels);
    const int64_t inner = config_.head_size == 0 ? x.channels : heads * config_.head_size;
    const auto weights = [&](const char* part) {
      return weights_.affine(name + part, {inner, x.channels});
    };
    const auto apply = [&](const Weights::Affine& map, Value h) {
      return graph_.add<Linear>({h}, map);
    };
    const Weights::Affine q = weights(".to_q");
    const Weights::Affine k = weights(".to_k");
    const Weights::Affine v = weights(".to_v");
    Weights::Affine out = weights_.affine(name + ".to_out.0", {x.channels, inner});
    std::vector<Value> qkv;
    if (heads == 1 && inner == x.channels && !q.weight.requires_grad()) {
      // Two maps do the work of four. K's moves to Q, less its bias, which softmax ignores. V's
      // moves to the output, as the attention weights sum to 1.
      qkv = {apply(composed({.weight = k.weight.t(), .bias = at::zeros_like(k.bias)}, q), normed),
             normed, normed};
      out = composed(out, v);
    } else {
      qkv = {apply(q, normed), apply(k, normed), apply(v, normed)};
    }
    return sum({.value = apply(out, graph_.add<Attention>(qkv, Attention::Options{.heads = heads})),
                .channels = x.channels},
               x, factor);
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

  [[nodiscard]] ScaleShift::Options norm_options(int64_t groups, Nonlinearity activation) const {
    return {.groups = groups, .epsilon = config_.norm_epsilon, .activation = activation};
  }

  Feature norm(const std::string& name, Feature x, int64_t groups, Nonlinearity activation) {
    x.value = graph_.add<ScaleShift>({x.value}, norm_options(groups, activation),
                                     weights_.scale_and_shift(name, x.channels));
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

}  // namespace dgprobe
