// The loops of channel_map.hpp, over a run of pixels.
#pragma once

#include <cstdint>

namespace dgprobe {

/// SiLU, or else a ramp with this slope below zero: 1 for no activation, and 0 for ReLU.
struct Nonlinearity {
  bool silu = false;
  float leak = 1;
};

namespace sweeps {

/// Some pixels x, and the map y = f((x − mean)·gain + shift). The normalised x̂ is (x − mean)·r.
struct Run {
  const float* x = nullptr;
  int64_t size = 0;
  int64_t channels = 0;
  const float* mean = nullptr;
  const float* r = nullptr;
  const float* gain = nullptr;
  const float* shift = nullptr;
  Nonlinearity f;
};

/// Two numbers for each channel.
struct Pair {
  float* first;
  float* second;
};

/// Adds up x − mean, and its square.
void add_moments(Run run, Pair sums);

void apply(Run run, float* y);

/// Adds up v and x̂·v.
void add_projections(Run run, const float* v, Pair sums);

/// Writes gain·f′·u, and adds up f′·u and x̂·f′·u, which are the gradients of the shift and scale.
void pull_back(Run run, const float* u, float* y, Pair sums);

/// Writes v − first − x̂·second, times gain·f′ if `scales`. `y` may be `v`.
void project(Run run, const float* v, Pair means, bool scales, float* y);

}  // namespace sweeps
}  // namespace dgprobe
