#include "stages/lib/numerics/persistence.hpp"

#include <algorithm>

namespace dgprobe {
namespace {

/// Each point is held against those that are kept, or a dense curve would be one chain of repeats.
Tensor thinned(const Tensor& distance_matrix, double near) {
  const auto distance = distance_matrix.accessor<double, 2>();
  std::vector<int64_t> kept;
  for (int64_t i = 0; i < distance_matrix.size(0); ++i) {
    if (std::ranges::none_of(kept, [&](int64_t j) { return distance[i][j] <= near; }))
      kept.push_back(i);
  }
  return at::tensor(kept);
}

/// From each of these points to the k-th nearest of the others.
Tensor neighbour_distances(const Tensor& distance_matrix, const Tensor& indices, int64_t k) {
  return std::get<0>(distances_among(distance_matrix, indices).kthvalue(k + 1));
}

}  // namespace

Diagrams diagrams_of(const Tensor& distance_matrix, int top) {
  const Tensor below = at::ones_like(distance_matrix, at::kBool).tril(-1);
  const Tensor lower = distance_matrix.masked_select(below).to(at::kFloat);
  const auto* first = lower.const_data_ptr<float>();
  return rips_diagrams({first, first + lower.numel()}, top);
}

Tensor representative_points(const Tensor& distance_matrix) {
  // A repeat is within this share of the median distance, and this share of the spacing of the
  // points that that leaves.
  constexpr double kOfExtent = 2e-3;
  constexpr double kOfSpacing = 0.01;
  // A stray point has its third neighbour this many times as far as nine points in ten have theirs.
  constexpr int64_t kNeighbour = 3;
  constexpr double kStray = 4;

  const Tensor apart = distance_matrix.masked_select(distance_matrix > 0);
  const double near = apart.numel() > 0 ? kOfExtent * apart.median().item<double>() : 0;
  Tensor distinct = thinned(distance_matrix, near);
  if (distinct.size(0) > 1) {
    const auto spacing = neighbour_distances(distance_matrix, distinct, 1).median().item<double>();
    distinct = thinned(distance_matrix, std::min(near, kOfSpacing * spacing));
  }
  if (distinct.size(0) <= kNeighbour) return distinct;
  const Tensor reach = neighbour_distances(distance_matrix, distinct, kNeighbour);
  return distinct.masked_select(reach <=
                                kStray * reach.quantile(0.9, std::nullopt, false, "lower"));
}

std::vector<Tensor> bootstrap_resamples(int64_t n, int64_t count, Random random) {
  std::vector<Tensor> resamples;
  resamples.reserve(static_cast<size_t>(count));
  for (int64_t i = 0; i < count; ++i) {
    resamples.push_back(at::bincount(random.integers(n, n)).nonzero().flatten());
  }
  return resamples;
}

double largest_bottleneck(const Diagrams& a, const Diagrams& b) {
  double largest = 0;
  for (size_t k = 0; k < a.size(); ++k)
    largest = std::max(largest, bottleneck_distance(a.at(k), b.at(k)));
  return largest;
}

std::vector<double> hausdorff_spread(const Tensor& distance_matrix,
                                     const std::vector<Tensor>& resamples) {
  std::vector<double> spread;
  spread.reserve(resamples.size());
  for (const Tensor& kept : resamples) {
    spread.push_back(distance_matrix.index_select(0, kept).amin(0).max().item<double>());
  }
  return spread;
}

int64_t count_features(const Diagram& diagram, double band) {
  return std::ranges::count_if(diagram, [&](const Bar& bar) { return bar.persistence() > band; });
}

}  // namespace dgprobe
