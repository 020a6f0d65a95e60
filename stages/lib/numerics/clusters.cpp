#include "stages/lib/numerics/clusters.hpp"

#include <algorithm>
#include <limits>

namespace dgprobe {

// They are the edges of the minimum spanning tree, which Prim's algorithm grows.
std::vector<double> merge_distances(const Tensor& points) {
  constexpr double kInTree = std::numeric_limits<double>::infinity();
  const Tensor matrix = distances(points, points);
  const auto distance = matrix.accessor<double, 2>();
  std::vector<double> to_tree = to_vector(matrix[0]);
  to_tree[0] = kInTree;

  std::vector<double> merges;
  while (merges.size() + 1 < to_tree.size()) {
    const auto nearest = std::ranges::min_element(to_tree);
    merges.push_back(std::exchange(*nearest, kInTree));
    const auto row = distance[nearest - to_tree.begin()];
    for (size_t i = 0; i < to_tree.size(); ++i) {
      if (to_tree[i] != kInTree) to_tree[i] = std::min(to_tree[i], row[static_cast<int64_t>(i)]);
    }
  }
  std::ranges::sort(merges);
  return merges;
}

Estimate count_clusters(const std::vector<double>& merges, const GapOptions& options) {
  if (merges.empty() || merges.back() <= options.tolerance) return {.value = 1};
  Estimate count =
      Estimate{.value = static_cast<double>(merges.size() + 1)}.provided(false, "no flows merged");
  double widest = options.ratio;
  for (size_t i = 1; i < merges.size(); ++i) {
    // Gaps among points that are already one mean nothing.
    const double gap = merges[i] / std::max(merges[i - 1], options.tolerance);
    if (gap > widest) {
      widest = gap;
      count = {.value = static_cast<double>(merges.size() + 1 - i)};
    }
  }
  return count;
}

Estimate count_merged(const Tensor& points, double tolerance) {
  const auto apart = std::ranges::count_if(merge_distances(points),
                                           [&](double merge) { return merge > tolerance; });
  const auto fewest_near = (distances(points, points) <= tolerance).sum(1).min().item<int64_t>();
  return Estimate{.value = static_cast<double>(apart + 1)}.provided(
      fewest_near > 1,
      apart + 1 == points.size(0) ? "no flows merged" : "some flows merged with no other");
}

}  // namespace dgprobe
