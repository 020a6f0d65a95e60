#pragma once

#include <functional>
#include <optional>

#include "stages/lib/network/layer_graph.hpp"
#include "stages/lib/network/network.hpp"

namespace dgprobe {

/// A layer graph, whose derivatives reuse what one forward pass stored.
class GraphNetwork final : public Network {
 public:
  /// Gives the graph's context for a timestep.
  using Context = std::function<Tensor(int64_t)>;

  GraphNetwork(std::shared_ptr<const LayerGraph> graph, Context context, Traits network_traits)
      : Network(network_traits), graph_(std::move(graph)), context_(std::move(context)) {}

  [[nodiscard]] Tensor forward(const Tensor& x, int64_t t) const override;
  [[nodiscard]] std::unique_ptr<Jacobian> linearize(const Tensor& x, int64_t t) const override;

 private:
  /// Kept until another timestep is asked for.
  const Tensors& constants_at(int64_t t) const;

  std::shared_ptr<const LayerGraph> graph_;
  Context context_;
  mutable std::optional<int64_t> constants_t_;
  mutable Tensors constants_;
};

}  // namespace dgprobe
