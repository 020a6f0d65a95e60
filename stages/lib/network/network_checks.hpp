// What every estimator assumes of a network, and a program from outside may not keep to. Each
// check runs the network on the points x [B, D].
#pragma once

#include "stages/lib/network/network.hpp"

namespace dgprobe {

/// Whether two runs give the same bits.
bool is_repeatable(const Network& network, const Tensor& x, int64_t t);

/// Whether the first and the last point get, each alone, what they get in the batch, but for
/// rounding.
bool maps_rows_alone(const Network& network, const Tensor& x, int64_t t);

/// Whether the output changes at all between the first, the middle and the last timestep.
bool heeds_timestep(const Network& network, const Tensor& x, int64_t timesteps);

}  // namespace dgprobe
