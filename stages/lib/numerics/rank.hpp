#pragma once

#include <vector>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// The singular values of K samples in R^D less their mean, largest first. There are min(K − 1, D):
/// the one that centring makes zero is left out.
std::vector<double> centred_singular_values(const Tensor& samples);

int64_t count_above(const std::vector<double>& values, double threshold);

}  // namespace dgprobe
