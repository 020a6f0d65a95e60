#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "stages/lib/network/layer_graph.hpp"
#include "stages/lib/network/network.hpp"

namespace dgprobe {

/// The batch for a graph whose largest layer has so many values for each point. More would only
/// leave the processor's caches.
inline int64_t best_batch(int64_t largest_layer, at::Device device) {
  // For a tiny network, or on a GPU, it is the calls that take the time.
  const int64_t most =
      device.is_cpu() ? std::clamp<int64_t>((1 << 16) / largest_layer, 32, 256) : 256;
  return std::clamp<int64_t>((device.is_cpu() ? 1 << 20 : 1 << 25) / largest_layer, 1, most);
}

/// A layer graph, whose derivatives reuse what one forward pass stored.
class GraphNetwork final : public Network {
 public:
  /// Gives the graph's contexts for a time.
  using Context = std::function<Tensors(double)>;

  GraphNetwork(std::shared_ptr<const LayerGraph> graph, Context context, Traits network_traits)
      : Network(network_traits), graph_(std::move(graph)), context_(std::move(context)) {}

  [[nodiscard]] Tensor forward(const Tensor& x, double t) const override;
  [[nodiscard]] std::unique_ptr<Jacobian> linearize(const Tensor& x, double t) const override;

 private:
  /// Kept until another time is asked for.
  const Tensors& constants_at(double t) const;

  std::shared_ptr<const LayerGraph> graph_;
  Context context_;
  mutable std::optional<double> constants_t_;
  mutable Tensors constants_;
};

}  // namespace dgprobe
