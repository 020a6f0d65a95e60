#pragma once

#include "stages/lib/diffusion/unet_config.hpp"
#include "stages/lib/network/graph_network.hpp"
#include "stages/lib/network/weights.hpp"

namespace dgprobe {

/// diffusers' UNet2DModel, under its own weight names. Points are flat [C, H, W] images.
std::shared_ptr<const LayerGraph> unet_graph(const UNetConfig& config, Weights& weights);

/// That graph's context for the timesteps t [B]: their sines and cosines, as [B, 1, 1, channels].
Tensor unet_context(const UNetConfig& config, const Tensor& t);

/// Refuses weights that are not exactly the configuration's.
std::shared_ptr<const Network> unet_network(const UNetConfig& config, Weights& weights);

}  // namespace dgprobe
