#include "stages/lib/numerics/persistence.hpp"

#include <algorithm>

namespace dgprobe {

Diagrams diagrams_of(const Tensor& distance_matrix, int top) {
  const Tensor below = at::ones_like(distance_matrix, at::kBool).tril(-1);
  const Tensor lower = distance_matrix.masked_select(below).to(at::kFloat);
  const auto* first = lower.const_data_ptr<float>();
  return rips_diagrams({first, first + lower.numel()}, top);
}

std::vector<Tensor> bootstrap_resamples(int64_t n, int64_t count, Random random) {
  std::vector<Tensor> resamples;
  resamples.reserve(static_cast<size_t>(count));
  for (int64_t i = 0; i < count; ++i) {
    resamples.push_back(at::bincount(random.integers(n, n)).nonzero().flatten());
  }
  return resamples;
}

std::vector<double> bottleneck_spread(const Tensor& distance_matrix, const Diagrams& diagrams,
                                      const std::vector<Tensor>& resamples, int top) {
  std::vector<double> spread;
  for (const Tensor& kept : resamples) {
    const Diagrams resampled =
        diagrams_of(distance_matrix.index_select(0, kept).index_select(1, kept), top);
    double largest = 0;
    for (size_t k = 0; k < diagrams.size(); ++k) {
      largest = std::max(largest, bottleneck_distance(diagrams.at(k), resampled.at(k)));
    }
    spread.push_back(largest);
  }
  return spread;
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
