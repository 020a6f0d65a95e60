// What every estimator assumes of a network, and a program from outside may not keep to. Each
// check runs the network on the points x [B, D].
#pragma once

#include "stages/lib/network/network.hpp"

namespace dgprobe {

/// Flat points of different sizes, so that the statistics of a batch are unlike those of a point.
Tensor trial_points(int64_t count, at::IntArrayRef shape);

/// Whether two runs give the same bits.
bool is_repeatable(const Network& network, const Tensor& x, double t);

/// Whether the first and the last point get, each alone, what they get in the batch, but for
/// rounding.
bool maps_rows_alone(const Network& network, const Tensor& x, double t);

/// Whether the output changes at all between these times.
bool heeds_time(const Network& network, const Tensor& x, const std::vector<double>& times);

}  // namespace dgprobe
