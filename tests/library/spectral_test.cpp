#include <cmath>

#include "stages/lib/numerics/lanczos.hpp"
#include "stages/lib/numerics/spectral_analysis.hpp"
#include "stages/lib/numerics/spectral_gap.hpp"
#include "tests/library/support.hpp"

namespace dgprobe {
namespace {

constexpr SpectralAnalysis::Options kMatrixFree{.exact_up_to = 0, .max_passes = 100'000};

/// The symmetric part is diagonal, and the rest is not. It is too large to be read whole.
class Skewed final : public LinearOperator {
 public:
  explicit Skewed(Tensor eigenvalues) : eigenvalues_(std::move(eigenvalues)) {}

  [[nodiscard]] int64_t dimension() const override { return eigenvalues_.size(0); }
  [[nodiscard]] Tensor apply(const Tensor& v) const override { return eigenvalues_ * v + skew(v); }
  [[nodiscard]] Tensor apply_transposed(const Tensor& v) const override {
    return eigenvalues_ * v - skew(v);
  }

 private:
  static Tensor skew(const Tensor& v) { return 0.05 * (v.roll(1, 1) - v.roll(-1, 1)); }

  Tensor eigenvalues_;
};

TEST(Lanczos, MeetsItsToleranceAndItsBoundsHold) {
  for (int64_t seed = 0; seed < 30; ++seed) {
    Random random = Random(1).split(seed);
    Tensor values = random.uniform(80, 0.01, 1);
    values[0] = 1.02;
    const Tensor rotation = random_rotation(80, random.split("rotation"));
    const DenseOperator matrix(seed % 2 == 0 ? with_singular_values(values, random)
                                             : (rotation * values).mm(rotation.t()));

    const Extremes whole = extremes_by_lanczos(matrix, random, {.steps = 200});
    EXPECT_EQ(whole.largest.estimate.status, Status::ok);
    EXPECT_NEAR(whole.largest.estimate.value, 1.02, 1e-3);
    EXPECT_GE(whole.smallest.estimate.value, values.min().item<double>() - 1e-6);
    const Estimate brief = extremes_by_lanczos(matrix, random, {.steps = 4}).largest.estimate;
    EXPECT_EQ(brief.status, Status::lower_bound);
    EXPECT_LE(brief.value, 1.02);
  }
}

TEST(Lanczos, StopsAtOnceOnAMultipleOfTheIdentity) {
  for (const double scale : {0.0, 3.0}) {
    const SingularValue largest =
        extremes_by_lanczos(DenseOperator(scale * at::eye(50)), Random(2), {}).largest;
    EXPECT_NEAR(largest.estimate.value, scale, 1e-5);
    EXPECT_EQ(largest.history.size(), 1);
  }
}

TEST(Quadrature, TheTrueWeightLiesWithinItsDoubt) {
  for (int64_t seed = 0; seed < 20; ++seed) {
    Random random = Random(3).split(seed);
    const Tensor values = random.uniform(300, -0.5, 1.2);
    const Tensor v = random.normal(1, 300);
    const Quadrature quadrature =
        lanczos_quadratures([&](const Tensor& x) { return values * x; }, v, 3 + seed,
                            [](const Quadrature&) { return false; })[0];
    for (const double threshold : {-1.0, 0.1, 0.5, 0.9, 2.0}) {
      const double truth = dot_product(v * (values > threshold), v) / dot_product(v, v);
      EXPECT_NEAR(quadrature.weight_above(threshold), truth,
                  (quadrature.doubt_at(threshold) / 2) + 1e-5);
    }
  }
}

TEST(SpectralAnalysis, CountsAFewEigenvaluesAboveAGapExactlyAndFindsTheirSpan) {
  for (const int64_t count : {0, 1, 2, 7, 40}) {
    Random random = Random(4).split(count);
    const Skewed projector(
        at::cat({random.uniform(count, 0.8, 1.3), random.uniform(5000 - count, -0.6, 0.3)}));
    SpectralAnalysis analysis(projector, kMatrixFree, random);
    const Estimate found = analysis.count_above(0.5, {.error = 2});
    EXPECT_EQ(found.value, count);
    EXPECT_TRUE(std::isnan(found.standard_error));
    if (count > 0) {
      EXPECT_LT(euclidean_norm(analysis.leading(count).vectors.slice(1, count)), 0.01);
    }
  }
}

TEST(SpectralAnalysis, WithNoGapItsIntervalsCoverTheTruth) {
  const Tensor values = at::linspace(0, 1, 4200).pow(8) * 1.5 - 0.3;
  const auto truth = (values > 0.5).sum().item<double>();
  const Skewed projector(values);
  int covered = 0;
  for (int64_t seed = 0; seed < 200; ++seed) {
    const Estimate count = SpectralAnalysis(projector, kMatrixFree, Random(5).split(seed))
                               .count_above(0.5, {.share = 0.03});
    EXPECT_LE(count.standard_error, 0.03 * count.value);
    if (std::abs(count.value - truth) <= 1.96 * count.standard_error) ++covered;
  }
  EXPECT_GE(covered, 180);
  EXPECT_LE(covered, 198);
}

TEST(SpectralAnalysis, SaysWhenItsBudgetRanOutAndReadsASmallMatrixWholeInstead) {
  const Tensor values = at::linspace(0, 1, 400);
  const Skewed projector(values);
  EXPECT_EQ(SpectralAnalysis(projector, {.max_passes = 300}, Random(6))
                .count_above(0.5, {.error = 1})
                .status,
            Status::unresolved);
  const Estimate exact =
      SpectralAnalysis(projector, {.max_passes = 1000}, Random(6)).count_above(0.5, {.error = 1});
  EXPECT_EQ(exact.value, 200);
  EXPECT_EQ(exact.status, Status::ok);
}

TEST(SpectralAnalysis, FindsTheLeadingDirectionsWithoutAGap) {
  const Skewed projector(1.2 * at::pow(0.97, at::arange(5000, at::kFloat)));
  const Eigenpairs leading = SpectralAnalysis(projector, kMatrixFree, Random(7)).leading(5);
  EXPECT_GT(leading.vectors.diagonal().abs().min().item<double>(), 0.99);
}

TEST(Gap, IsFoundByStiffnessAndNotByWidth) {
  const Gap gap = stiffest_gap({0.0, 0.1, 0.5, 0.8, 0.99, 1.01});
  EXPECT_EQ(gap.low, 0.8);
  EXPECT_NEAR(gap.ratio, 0.24 / 0.05, 1e-9);
  EXPECT_LT(stiffest_gap(to_vector(at::linspace(-0.3, 1.2, 50))).ratio, 1.5);
  EXPECT_EQ(stiffest_gap({1.0}).ratio, 0);
}

}  // namespace
}  // namespace dgprobe
