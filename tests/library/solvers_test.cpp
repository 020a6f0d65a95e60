#include "stages/lib/numerics/fixed_point.hpp"
#include "stages/lib/numerics/histogram.hpp"
#include "tests/library/support.hpp"

namespace dgprobe {
namespace {

TEST(Anderson, SolvesALinearMapInAsManyStepsAsItHasDistinctEigenvalues) {
  for (int64_t seed = 0; seed < 10; ++seed) {
    Random random = Random(21).split(seed);
    const Tensor rotation = std::get<0>(at::linalg_qr(random.normal(30, 30).to(at::kDouble)));
    const Tensor matrix =
        (rotation * at::tensor({0.95, -0.9, 1.3}, at::kDouble).repeat(10)).mm(rotation.t());
    const Tensor shift = random.normal(1, 30).to(at::kDouble);
    const auto g = [&](const Tensor& x) { return x.mm(matrix) + shift; };
    const FixedPoint solution = anderson(g, 0 * shift, {}, 5);
    EXPECT_EQ(solution.stop, FixedPoint::Stop::converged);
    EXPECT_LE(solution.residuals.size(), 2 + 3);
    EXPECT_LT(relative_error(solution.x, shift.mm((at::eye(30) - matrix).inverse())), 1e-4);
    EXPECT_EQ(picard(g, 0 * shift, {}).stop, FixedPoint::Stop::diverged);
  }
}

TEST(ScalarNewton, TakesTheStepOfItsFormula) {
  const Tensor target = at::tensor({1.0, -3.0}, at::kDouble).view({1, 2});
  const auto g = [&](const Tensor&) -> const Tensor& { return target; };
  const Tensor start = 0 * target;
  // F = 4, and its gradient is (−1, 1).
  const Tensor plain = scalar_newton(g, start, {.max_evaluations = 1}, {.mean = start}).x;
  EXPECT_LT(relative_error(plain, at::tensor({2.0, -2.0})), 1e-5);
  // The prior adds 0.1·8/(2·0.5) to F, and −0.4 to each derivative.
  const Tensor guided = scalar_newton(g, start, {.max_evaluations = 1},
                                      {.mean = start + 2, .variance = 0.5, .weight = 0.1})
                            .x;
  EXPECT_LT(relative_error(guided, at::tensor({2.4 / 1.4, -2.4 / 0.6})), 1e-5);
}

TEST(Histogram, FindsAValleyOnlyBetweenTwoClusters) {
  for (int64_t seed = 0; seed < 20; ++seed) {
    Random random = Random(22).split(seed);
    const Tensor one = random.normal(1, 400)[0];
    EXPECT_GT(Histogram(to_vector(one), 12).deepest_valley(), 0.5);
    EXPECT_GT(Histogram(to_vector(one.exp()), 12).deepest_valley(), 0.5);
    EXPECT_LT(Histogram(to_vector(at::cat({one, one.slice(0, 0, 100) + 7})), 12).deepest_valley(),
              0.5);
  }
  EXPECT_THAT(Histogram({2, 2, 2}, 5).counts, testing::ElementsAre(3));
}

}  // namespace
}  // namespace dgprobe
