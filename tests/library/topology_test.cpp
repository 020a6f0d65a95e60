#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "stages/lib/numerics/persistence.hpp"
#include "tests/library/support.hpp"

namespace dgprobe {
namespace {

Diagrams diagrams(const Tensor& points) { return diagrams_of(distances(points, points), 2); }

TEST(Rips, AnOctahedronHasOneVoid) {
  const Diagrams found = diagrams(at::cat({at::eye(3), -at::eye(3)}));
  EXPECT_EQ(found[0].size(), 6);
  EXPECT_TRUE(found[1].empty());
  ASSERT_EQ(found[2].size(), 1);
  EXPECT_NEAR(found[2][0].birth, std::numbers::sqrt2, 1e-6);
  EXPECT_NEAR(found[2][0].death, 2, 1e-6);
}

TEST(Rips, ARegularPolygonsLoopDiesAtItsInscribedTriangle) {
  const Tensor angles = at::arange(12, at::kDouble) * (std::numbers::pi / 6);
  const Diagram loops = diagrams(at::stack({angles.cos(), angles.sin()}, 1))[1];
  ASSERT_EQ(loops.size(), 1);
  EXPECT_NEAR(loops[0].birth, 2 * std::sin(std::numbers::pi / 12), 1e-6);
  EXPECT_NEAR(loops[0].death, std::numbers::sqrt3, 1e-6);
}

TEST(Rips, TheSmallestCloudsHaveOnlyComponents) {
  EXPECT_EQ(diagrams(at::zeros({1, 3}))[0].size(), 1);
  EXPECT_EQ(diagrams(at::zeros({4, 3}))[0].size(), 1);
  const Diagrams two = diagrams(at::tensor({0.0, 3.0}).view({2, 1}));
  ASSERT_EQ(two[0].size(), 2);
  EXPECT_EQ(two[0][0].death, 3);
  EXPECT_TRUE(std::isinf(two[0][1].death));
  EXPECT_TRUE(two[1].empty() && two[2].empty());
}

/// By the definition: the best of all bijections, once each side has the other's share of diagonal.
double bottleneck_by_search(const Diagram& a, const Diagram& b) {
  const auto cost = [&](size_t i, size_t j) {
    if (i >= a.size()) return j >= b.size() ? 0 : b[j].persistence() / 2;
    if (j >= b.size()) return a[i].persistence() / 2;
    return std::max(std::abs(a[i].birth - b[j].birth), std::abs(a[i].death - b[j].death));
  };
  std::vector<size_t> partner(a.size() + b.size());
  std::ranges::iota(partner, 0);
  double best = std::numeric_limits<double>::infinity();
  do {
    double worst = 0;
    for (size_t i = 0; i < partner.size(); ++i) worst = std::max(worst, cost(i, partner[i]));
    best = std::min(best, worst);
  } while (std::ranges::next_permutation(partner).found);
  return best;
}

TEST(Bottleneck, IsTheBestOfAllMatchings) {
  Random random(1);
  const auto diagram = [&](int size) {
    Diagram bars;
    for (int i = 0; i < size; ++i) {
      const std::vector<double> draw = to_vector(random.uniform(2, 0, 1));
      bars.push_back({draw[0], draw[0] + (3 * draw[1])});
    }
    return bars;
  };
  for (int trial = 0; trial < 200; ++trial) {
    const Diagram a = diagram(trial % 5);
    const Diagram b = diagram(trial / 5 % 5);
    EXPECT_DOUBLE_EQ(bottleneck_distance(a, b), bottleneck_by_search(a, b));
  }
}

TEST(Bootstrap, StabilityBoundsEachResamplesDiagram) {
  const Tensor points = Random(2).normal(40, 3);
  const Tensor matrix = distances(points, points);
  const std::vector<Tensor> resamples = bootstrap_resamples(40, 20, Random(3));
  const std::vector<double> hausdorff = hausdorff_spread(matrix, resamples);
  for (size_t i = 0; i < resamples.size(); ++i) {
    const double bottleneck =
        largest_bottleneck(diagrams(points), diagrams_of(distances_among(matrix, resamples[i]), 2));
    EXPECT_GT(bottleneck, 0);
    EXPECT_LE(bottleneck, 2 * hausdorff[i]);
  }
}

}  // namespace
}  // namespace dgprobe
