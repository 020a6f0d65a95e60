#include <cmath>

#include "stages/lib/numerics/blocks.hpp"
#include "stages/lib/numerics/clusters.hpp"
#include "stages/lib/numerics/fixed_point.hpp"
#include "stages/lib/numerics/gradient_flow.hpp"
#include "stages/lib/numerics/power_iteration.hpp"
#include "stages/lib/numerics/rank.hpp"
#include "stages/lib/numerics/trace.hpp"
#include "tests/library/support.hpp"

namespace dgprobe {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

TEST(Random, ASplitDependsOnItsNameAndNotOnEarlierDraws) {
  Random used(1);
  used.normal(3, 5);
  EXPECT_TRUE(used.split("a").normal(1, 40).equal(Random(1).split("a").normal(1, 40)));
  EXPECT_FALSE(used.split("a").normal(1, 40).equal(used.split("b").normal(1, 40)));
  EXPECT_FALSE(used.split(0).split(1).normal(1, 40).equal(used.split(1).split(0).normal(1, 40)));
  EXPECT_TRUE(Random(2).normal(5, 21).slice(0, 0, 2).equal(Random(2).normal(2, 21)));
}

TEST(PowerIteration, EveryBoundHoldsAndEveryOkValueIsAccurate) {
  int converged = 0;
  for (int64_t seed = 0; seed < 40; ++seed) {
    Random random = Random(3).split(seed);
    const Tensor values = random.uniform(24, -1, 1).exp();
    const auto largest = values.max().item<double>();
    const auto smallest = values.min().item<double>();
    const DenseOperator matrix(with_singular_values(values, random));
    const IterationOptions options{.steps = seed % 2 == 0 ? 5 : 400, .tolerance = 1e-4};

    const Estimate top = largest_by_power_iteration(matrix, random.split("top"), options).estimate;
    const Estimate bottom =
        smallest_by_power_iteration(matrix, top.value, random, options).estimate;
    EXPECT_LE(top.value, largest * (1 + 1e-5));
    EXPECT_GE(bottom.value, smallest * (1 - 1e-5));
    if (top.status == Status::ok) {
      EXPECT_NEAR(top.value, largest, 1e-3 * largest);
      ++converged;
    }
    if (options.steps == 5) {
      EXPECT_EQ(top.status, Status::lower_bound);
      EXPECT_EQ(bottom.status, Status::upper_bound);
    }
  }
  EXPECT_GE(converged, 15);
}

TEST(PowerIteration, TheZeroMatrixGivesZero) {
  const DenseOperator zero(at::zeros({20, 20}));
  EXPECT_EQ(largest_by_power_iteration(zero, Random(0), {}).estimate.value, 0);
  EXPECT_EQ(smallest_by_power_iteration(zero, 0, Random(0), {}).estimate.value, 0);
}

TEST(Blocks, AreReadExactly) {
  const Tensor blocks = Random(4).normal(15, 3).view({5, 3, 3});
  const Tensor matrix = at::block_diag(blocks.unbind());
  EXPECT_TRUE(diagonal_blocks(DenseOperator(matrix, 3)).equal(blocks.to(at::kDouble)));
  const Estimate exact = trace(DenseOperator(matrix, 3), {}, Random(0)).estimate;
  EXPECT_NEAR(exact.value, matrix.trace().item<double>(), 1e-5);
  EXPECT_TRUE(std::isnan(exact.standard_error));
}

TEST(Trace, TwoStandardErrorsCoverTheTruthAboutAsOftenAsTheyShould) {
  const Tensor matrix = Random(5).normal(30, 30) + at::eye(30);
  int covered = 0;
  for (int64_t seed = 0; seed < 300; ++seed) {
    const Estimate estimate =
        trace(DenseOperator(matrix), {.sampling = {.samples = 50}}, Random(6).split(seed)).estimate;
    if (std::abs(estimate.value - matrix.trace().item<double>()) < 2 * estimate.standard_error)
      ++covered;
  }
  EXPECT_GE(covered, 270);
  EXPECT_LE(covered, 297);
}

TEST(Picard, SaysWhyItStopped) {
  const auto solve = [](double rate) {
    return picard([=](const Tensor& x) { return rate * x + 1; }, at::zeros({1, 1}, at::kDouble),
                  {});
  };
  // The residuals are 1, ½, ¼, …, and 2⁻¹⁴ is the first below 10⁻⁴.
  EXPECT_EQ(solve(0.5).stop, FixedPoint::Stop::converged);
  EXPECT_EQ(solve(0.5).residuals.size(), 15);
  EXPECT_NEAR(solve(0.5).x.item<double>(), 2, 1e-4);
  EXPECT_EQ(solve(1).stop, FixedPoint::Stop::out_of_evaluations);
  EXPECT_EQ(solve(-3).stop, FixedPoint::Stop::diverged);
}

TEST(Rank, CentringRemovesTheMeanAndOneValue) {
  Random random(7);
  const Tensor samples = random.normal(12, 3).mm(random.normal(3, 40)) + 100;
  const std::vector<double> values = centred_singular_values(samples);
  EXPECT_EQ(values.size(), 11);
  EXPECT_EQ(count_above(values, 1e-3 * values[0]), 3);
}

/// E = ‖x‖^p, for which ‖∇E‖ = p·E^θ with θ = 1 − 1/p.
Flows flow_down_power(double p, const FlowOptions& options) {
  const auto slope = [=](const Tensor& x) {
    const Tensor radius = x.norm(2, 1);
    return Slope{.energy = radius.pow(p), .gradient = p * radius.pow(p - 2).unsqueeze(1) * x};
  };
  return gradient_flow(slope, at::full({1, 4}, 0.5, at::kDouble), options);
}

TEST(GradientFlow, GivesTheExponentOfAKnownWell) {
  for (const auto& [p, step] : {std::pair{2.0, 0.05}, {4.0, 0.1}}) {
    const Flows flows = flow_down_power(p, {.steps = 300, .step_size = step});
    // The true minimum, which the flow down a flat well does not reach.
    const Tensor energies = at::cat({flows.energies[0], at::zeros(1)});
    const Tensor norms = at::cat({flows.gradient_norms[0], at::zeros(1)});
    const LineFit fit = lojasiewicz_fit(to_vector(energies), to_vector(norms)).line;
    EXPECT_NEAR(fit.slope, 1 - (1 / p), 1e-6);
    EXPECT_NEAR(fit.r_squared, 1, 1e-6);
  }
}

TEST(GradientFlow, AFitIsSettledOnlyIfTheFlowRanOut) {
  const auto settled = [](const Flows& flows) {
    return lojasiewicz_fit(to_vector(flows.energies), to_vector(flows.gradient_norms)).settled;
  };
  EXPECT_FALSE(settled(flow_down_power(2, {.steps = 20, .step_size = 0.01})));
  // Each step multiplies the gradient by 0.8, and 0.8⁴² is the first power below 10⁻⁴.
  const Flows whole = flow_down_power(2, {.steps = 1000, .step_size = 0.1, .tolerance = 1e-4});
  EXPECT_TRUE(settled(whole));
  EXPECT_EQ(whole.energies.size(1), 43);
}

TEST(GradientFlow, DescendsEvenIfItsStepIsFarTooLong) {
  const Flows flows = flow_down_power(2, {.steps = 60, .step_size = 100});
  EXPECT_LE(flows.energies.diff().max().item<double>(), 0);
  EXPECT_LT(euclidean_norm(flows.ends), 1e-6);
}

TEST(Clusters, MergeAlongTheSpanningTree) {
  const Tensor points = at::tensor({7.0, 0.0, 3.0, 1.0}).view({4, 1});
  EXPECT_THAT(merge_distances(points),
              ElementsAre(DoubleNear(1, 1e-12), DoubleNear(2, 1e-12), DoubleNear(4, 1e-12)));
}

TEST(Clusters, AreCountedAtTheLargestGap) {
  const GapOptions options{.tolerance = 0.01, .ratio = 2};
  for (int64_t count = 1; count <= 6; ++count) {
    const Tensor points =
        at::eye(8).slice(0, 0, count).repeat({3, 1}) + 1e-4 * Random(8).normal(3 * count, 8);
    const Estimate clusters = count_clusters(merge_distances(points), options);
    EXPECT_EQ(clusters.value, count);
    EXPECT_EQ(clusters.status, Status::ok);
  }
  EXPECT_EQ(count_clusters({0, 0, 1e-9, 5}, options).value, 2);
  const Estimate apart = count_clusters(merge_distances(at::eye(5)), options);
  EXPECT_EQ(apart.value, 5);
  EXPECT_EQ(apart.status, Status::unresolved);
}

TEST(Clusters, AMergedCountIsUnresolvedIfAFlowIsAlone) {
  const Tensor pairs = at::eye(3).repeat({2, 1});
  EXPECT_EQ(count_merged(pairs, 0.1).value, 3);
  EXPECT_EQ(count_merged(pairs, 0.1).status, Status::ok);
  EXPECT_EQ(count_merged(pairs.slice(0, 1), 0.1).status, Status::unresolved);
}

TEST(Sampling, StopsAtTheTargetOrSaysThatTheBudgetRanOut) {
  Random random(9);
  const auto draw = [&](int64_t count) { return to_vector(random.normal(1, count)); };
  const Samples met =
      draw_samples({.samples = 32, .max_samples = 10'000, .target = {.error = 0.05}}, draw);
  EXPECT_EQ(met.mean.status, Status::ok);
  EXPECT_LE(met.mean.standard_error, 0.05);
  EXPECT_LT(met.values.size(), 800);
  const Samples spent =
      draw_samples({.samples = 32, .max_samples = 100, .target = {.error = 0.05}}, draw);
  EXPECT_EQ(spent.mean.status, Status::unresolved);
  EXPECT_EQ(spent.values.size(), 100);
}

TEST(Estimates, BoundsFromOppositeSidesBoundNothing) {
  const Estimate low{.value = 1, .status = Status::lower_bound};
  EXPECT_EQ(combined(low, {}, 0).status, Status::lower_bound);
  EXPECT_EQ(combined({}, low.decreasing(1), 0).status, Status::upper_bound);
  EXPECT_EQ(combined(low, low, 0).status, Status::lower_bound);
  EXPECT_EQ(combined(low, low.decreasing(1), 0).status, Status::unresolved);
  EXPECT_EQ(combined(low, unresolved("why"), 0).note, "why");
}

TEST(Statistics, AgreeWithHandCalculation) {
  const std::vector<double> x{4, 1, 3, 2};
  EXPECT_DOUBLE_EQ(sample_mean(x).value, 2.5);
  EXPECT_DOUBLE_EQ(sample_mean(x).standard_error, std::sqrt(5.0 / 12));
  EXPECT_DOUBLE_EQ(quantile(x, 0.9), 3.7);
  EXPECT_DOUBLE_EQ(quantile(x, 1), 4);
  EXPECT_DOUBLE_EQ(fit_line(x, std::vector<double>{-7, -1, -5, -3}).slope, -2);
}

}  // namespace
}  // namespace dgprobe
