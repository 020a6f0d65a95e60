#pragma once

#include <vector>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// The singular values of K samples in R^D less their mean, largest first. There are min(K − 1, D):
/// the one that centring makes zero is left out.
std::vector<double> centred_singular_values(const Tensor& samples);

int64_t count_above(const std::vector<double>& values, double threshold);

/// How many of these descending values come before the largest drop between neighbours.
int64_t rank_at_largest_gap(const std::vector<double>& values);

/// Whether the values fall by more than `ratio` right after the first `rank`.
bool has_gap_at(const std::vector<double>& values, int64_t rank, double ratio);

}  // namespace dgprobe
