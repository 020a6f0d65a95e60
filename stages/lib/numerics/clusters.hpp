#pragma once

#include <vector>

#include "stages/lib/numerics/estimate.hpp"
#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// The n − 1 distances at which the single-linkage tree of the rows merges, smallest first.
std::vector<double> merge_distances(const Tensor& points);

struct GapOptions {
  double tolerance = 0;  ///< Points this close are one.
  double ratio = 2;      ///< The least ratio between successive merges that counts as a gap.
};

/// Cuts the tree at its largest gap in log distance. The count is 1 if all merges are within the
/// tolerance. If there is no gap it is n, and unresolved: more points might give more clusters.
Estimate count_clusters(const std::vector<double>& merges, const GapOptions& options);

/// The groups of rows that are linked by steps within the tolerance. It is unresolved if a row is
/// alone: its flow may not have ended, and other groups may have been missed.
Estimate count_merged(const Tensor& points, double tolerance);

}  // namespace dgprobe
