#pragma once

#include "stages/lib/models/unet_config.hpp"
#include "stages/lib/network/layer_graph.hpp"
#include "stages/lib/network/weights.hpp"

namespace dgprobe {

/// diffusers' UNet2DModel, under its own weight names. Points are flat [C, H, W] images. The
/// context is the timestep's features, and after them any class's.
std::shared_ptr<const LayerGraph> unet_graph(const UNetConfig& config, Weights& weights);

/// The sines and cosines of the timesteps t [B], as [B, 1, 1, channels].
Tensor unet_context(const UNetConfig& config, const Tensor& t);

}  // namespace dgprobe
