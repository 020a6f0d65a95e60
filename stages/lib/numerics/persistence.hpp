#pragma once

#include <vector>

#include "stages/lib/numerics/random.hpp"
#include "stages/lib/numerics/rips.hpp"

namespace dgprobe {

/// The Rips diagrams of the points that have this [n, n] matrix of distances.
Diagrams diagrams_of(const Tensor& distance_matrix, int top);

/// The indices of the distinct points in each of `count` resamples, with replacement, of n points.
std::vector<Tensor> bootstrap_resamples(int64_t n, int64_t count, Random random);

/// The bottleneck distance from `diagrams` to each resample's, the largest over the dimensions.
std::vector<double> bottleneck_spread(const Tensor& distance_matrix, const Diagrams& diagrams,
                                      const std::vector<Tensor>& resamples, int top);

/// The Hausdorff distance from the points to each resample.
std::vector<double> hausdorff_spread(const Tensor& distance_matrix,
                                     const std::vector<Tensor>& resamples);

/// The bars that persist for longer than `band`.
int64_t count_features(const Diagram& diagram, double band);

}  // namespace dgprobe
