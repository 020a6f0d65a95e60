#include "stages/lib/models/mlp.hpp"

#include <numbers>

#include "stages/lib/models/concat_squash.hpp"
#include "stages/lib/network/graph_network.hpp"
#include "stages/lib/network/layers/linear.hpp"
#include "stages/lib/network/layers/rearrange.hpp"

namespace dgprobe {
namespace {

/// A cosine is a sine a quarter turn on.
LayerGraph::Value add_waves(LayerGraph& graph, LayerGraph::Value x, const Mlp::Options& options,
                            Weights& weights) {
  const int64_t count = options.frequencies;
  const Tensor frequencies = 2 * weights.normal_buffer("frequencies", count, options.dimension);
  const Tensor phases = at::cat({at::zeros(count), at::full({count}, std::numbers::pi / 2)});
  const LayerGraph::Value angles = graph.add<Linear>(
      {x},
      Weights::Affine{.weight = frequencies.repeat({2, 1}), .bias = phases.to(weights.device())});
  return graph.add<Concatenate>({x, graph.add<Activation>({angles}, Activation::Kind::sine)},
                                std::vector{options.dimension, 2 * count});
}

}  // namespace

Mlp::Mlp(const Options& options, Weights& weights, const Schedule& schedule)
    : options_(options), device_(weights.device()) {
  const Tensor u = at::tensor(schedule.sigmas(), at::kDouble).log().to(at::kFloat) + 2.3;
  levels_ = at::stack({u, u.sin(), u.cos()}, 1);

  const Rearrange::Maps cloud = Rearrange::to_cloud(options.dimension);
  LayerGraph::Value x = graph_->add<Rearrange>({LayerGraph::kInput}, cloud);
  if (options.frequencies > 0) x = add_waves(*graph_, x, options, weights);
  std::vector<int64_t> widths{options.dimension + (2 * options.frequencies)};
  widths.append_range(options.hidden);
  widths.push_back(options.dimension);
  x = add_concat_squash(*graph_, x, weights, widths, 3 + options.classes, {.silu = true});
  graph_->add<Rearrange>({x}, Rearrange::transposed(cloud));
}

Tensor Mlp::context(const Tensor& t, const Tensor& classes) const {
  const Tensor one_hot = (classes.unsqueeze(1) == at::arange(options_.classes)).to(at::kFloat);
  return at::cat({levels_.index_select(0, t), one_hot}, 1).unsqueeze(1).to(device_);
}

Tensor Mlp::predict(const Tensor& x, const Tensor& t, const Tensor& classes) const {
  return graph_->forward(x, context(t, classes));
}

std::shared_ptr<const Network> Mlp::given(int64_t class_index) const {
  return std::make_shared<GraphNetwork>(
      graph_,
      [model = *this, class_index](double t) {
        return Tensors{model.context(at::full({1}, t, at::kLong), at::full({1}, class_index))};
      },
      Network::Traits{.device = device_, .batch = 32, .block_size = options_.dimension});
}

}  // namespace dgprobe
