#pragma once

#include <optional>

#include "stages/lib/models/unet_graph.hpp"
#include "stages/lib/network/condition.hpp"
#include "stages/lib/network/graph_network.hpp"

namespace dgprobe {

/// A UNet2DModel with fixed weights.
class UNet {
 public:
  /// Refuses weights that are not exactly the configuration's.
  UNet(UNetConfig config, Weights& weights);

  /// A class is needed if and only if the model has classes. The networks share their weights.
  [[nodiscard]] std::shared_ptr<const Network> given(std::optional<int64_t> label = {}) const;

 private:
  [[nodiscard]] Tensor features(double t) const;

  UNetConfig config_;
  at::Device device_;
  std::shared_ptr<const LayerGraph> graph_;
  Tensor timestep_table_;
  Tensor class_table_;
};

}  // namespace dgprobe
