#include "stages/lib/network/autograd_network.hpp"
#include "stages/lib/numerics/fixed_point.hpp"
#include "stages/lib/numerics/gmres.hpp"
#include "stages/lib/numerics/histogram.hpp"
#include "stages/lib/numerics/multisecant.hpp"
#include "stages/lib/process/inverse_step.hpp"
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

TEST(Gmres, SolvesASystemThatIsNeitherSymmetricNorDefinite) {
  for (int64_t seed = 0; seed < 10; ++seed) {
    Random random = Random(23).split(seed);
    const Tensor matrix = random.normal(12, 12).to(at::kDouble);
    const Tensor b = random.normal(1, 12).to(at::kDouble);
    const auto a = [&](const Tensor& x) { return x.mm(matrix); };
    EXPECT_LT(relative_error(gmres(a, b, 1e-9, 12), b.mm(matrix.inverse())), 1e-6);
    EXPECT_LE(relative_error(a(gmres(a, b, 0.5, 12)), b), 0.5);
    EXPECT_EQ(euclidean_norm(gmres([](const Tensor& x) { return 0 * x; }, b, 0.1, 12)), 0);
  }
}

TEST(Multisecant, CrossesAFlatStretchInAFractionOfPicardsSteps) {
  for (int64_t seed = 0; seed < 10; ++seed) {
    Random random = Random(24).split(seed);
    // The root is where tanh's slope is 0.002 to 0.02.
    const Tensor root = random.uniform({1, 6}, 2.6, 3.8).to(at::kDouble);
    const auto residual = [&](const Tensor& x) { return root.tanh() - x.tanh(); };
    const FixedPointOptions options{.tolerance = 1e-6, .max_evaluations = 10'000};
    const size_t slow = picard([&](const Tensor& x) { return x + residual(x); }, 0 * root, options)
                            .residuals.size();
    Multisecant secants;
    Tensor x = 0 * root;
    for (size_t steps = 0; steps < slow / 10 && euclidean_norm(residual(x)) > options.tolerance;
         ++steps) {
      const Tensor step = secants.step(residual(x));
      secants.observe(step, residual(x) - residual(x + step));
      x = x + step;
    }
    EXPECT_LT(relative_error(x, root), 1e-3);
  }
}

TEST(InverseStep, NewtonFindsASolutionThatRepelsTheIterations) {
  const Schedule schedule = ddpm_schedule();
  for (int64_t seed = 0; seed < 5; ++seed) {
    Random random = Random(25).split(seed);
    // At t = 0, B is σ, so g stretches each direction by 1.5 to 3.
    const Tensor slopes = random.uniform({1, 20}, 1.5, 3);
    const auto noise = [&](const Tensor& x, double) { return slopes * x / schedule.sigma(0); };
    const Denoiser denoiser(std::make_shared<AutogradNetwork>(noise, Network::Traits{}), {}, {});
    const Tensor target = random.normal(1, 20).to(at::kDouble);
    const InverseStep step(denoiser, denoiser.process().step_from(0));
    const auto [x, summaries] = step.solve(target, target, std::array{InverseOptions()});
    EXPECT_TRUE(summaries[0].converged);
    EXPECT_EQ(summaries[0].solver, Solver::newton);
    EXPECT_LT(relative_error(x, schedule.a(0) * target / (1 - slopes)), 1e-3);
    EXPECT_FALSE(step.solve(target, target, std::array{InverseOptions{.accelerate = false}})
                     .second[0]
                     .converged);
  }
}

}  // namespace
}  // namespace dgprobe
