#include "stages/lib/process/step_geometry.hpp"

#include "stages/lib/numerics/lanczos.hpp"
#include "stages/lib/numerics/quadrature.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kRateSteps = 200;
constexpr int64_t kFoldSteps = 8;
/// An ideal denoiser's last step has eigenvalues of 0, and a trained one's J is not quite
/// symmetric.
constexpr double kClearlyNegative = -0.02;

}  // namespace

Estimate spectral_rate(const Denoiser& denoiser, const SolvedStep& solved, const Random& random) {
  const Step step = as_iterated(solved.step);
  const NoiseLevel& level = step.from;
  return step.rate(extremes_by_lanczos(denoiser.linearize(solved.x, level),
                                       random.split(level.index), {.steps = kRateSteps})
                       .largest.estimate);
}

bool shows_fold(const Denoiser& denoiser, const SolvedStep& solved, Random random) {
  const Step step = as_iterated(solved.step);
  const Linearization jacobian = denoiser.linearize(solved.x, step.from);
  const double weight = step.weight();
  const auto symmetric_part = [&](const Tensor& v) {
    return v - (weight / 2) * (jacobian.apply(v) + jacobian.apply_transposed(v));
  };
  // No node of the quadrature lies below the least eigenvalue.
  const auto is_negative = [](const Quadrature& quadrature) {
    return quadrature.rule().values.front() < kClearlyNegative;
  };
  return is_negative(
      lanczos_quadratures(symmetric_part,
                          random.normal(1, jacobian.dimension()).to(jacobian.device()),
                          std::min(kFoldSteps, jacobian.dimension()), is_negative)
          .front());
}

}  // namespace dgprobe
