#pragma once

#include <memory>

#include "stages/lib/datasets/manifold.hpp"
#include "stages/lib/network/network.hpp"
#include "stages/lib/process/schedule.hpp"

namespace dgprobe {

/// True for mixtures of Gaussian flats, and for one sphere.
bool has_ideal_denoiser(const ManifoldSpec& spec);

/// E[n | a_t·x₀ + σ_t·n] in closed form, computed in double precision.
std::shared_ptr<const Network> ideal_denoiser(Manifold manifold, const Schedule& schedule,
                                              at::Device device);

}  // namespace dgprobe
