#pragma once

#include <vector>

#include "stages/lib/numerics/random.hpp"
#include "stages/lib/numerics/rips.hpp"

namespace dgprobe {

/// The Rips diagrams of the points that have this [n, n] matrix of distances.
Diagrams diagrams_of(const Tensor& distance_matrix, int top);

/// The distances among the points that have these indices.
inline Tensor distances_among(const Tensor& distance_matrix, const Tensor& indices) {
  return distance_matrix.index_select(0, indices).index_select(1, indices);
}

/// The indices of the points that tell of the shape. A resample assumes independent draws, so a
/// point that all but repeats an earlier one would narrow the band, and a stray one far from the
/// others would widen it until it hid everything.
Tensor representative_points(const Tensor& distance_matrix);

/// The indices of the distinct points in each of `count` resamples, with replacement, of n points.
std::vector<Tensor> bootstrap_resamples(int64_t n, int64_t count, Random random);

/// The bottleneck distance between two sets of diagrams, the largest over the dimensions.
double largest_bottleneck(const Diagrams& a, const Diagrams& b);
/// The Hausdorff distance from the points to each resample.
std::vector<double> hausdorff_spread(const Tensor& distance_matrix,
                                     const std::vector<Tensor>& resamples);

/// The bars that persist for longer than `band`.
int64_t count_features(const Diagram& diagram, double band);

}  // namespace dgprobe
