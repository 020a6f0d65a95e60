// Step 3: invert one DDIM step as the fixed point of g(x) = (a_t/a_{t−1})·x_{t−1} + B_t·ε(x, t)
// (Eq. 2), and compare the count with Banach's, log(tolerance/r0)/log ρ (Eq. 4).

#include "stages/common/inversion_step.hpp"

namespace dgprobe {
namespace {

Estimate predicted_count(const Estimate& rho, double r0, double tolerance) {
  if (rho.value >= 1) return unresolved("ρ ≥ 1, so the step may not contract");
  if (r0 < tolerance) return {.value = 0};
  return rho.increasing(std::log(tolerance / r0) / std::log(rho.value));
}

/// The first ratios reflect where the iteration started, and the last is nearest to its limit.
Estimate measured_rate(const std::vector<double>& residuals) {
  if (residuals.size() < 2) return unresolved("the start was already within the tolerance");
  return {.value = residuals.back() / residuals[residuals.size() - 2]};
}

void run(Context& context) {
  const Measurements contraction = Measurements::read(context.input("rho"));
  const Site site(context, contraction.timestep());
  const InversionStep step(site);
  const FixedPointOptions options = fixed_point_options(context);
  const FixedPoint solution = picard(step, step.start(), options);

  const double r0 = solution.residuals.front();
  ArtifactWriter& artifact = write_measurements(
      context, site.level,
      {{"r0", {.value = r0}},
       {"picard_iters", iteration_count(solution)},
       {"picard_rate", measured_rate(solution.residuals)},
       {"picard_predicted", predicted_count(contraction["rho"], r0, options.tolerance)}});
  artifact.write("raw/residuals", solution.residuals);
  write_tensor(artifact, "raw/start", site.shaped(step.start()[0]));
  write_tensor(artifact, "raw/end", site.shaped(solution.x[0]));
}

const Stage stage(
    {
        .name = "picard",
        .summary = "Step 3. Inverts one DDIM step by Picard iteration from x₀'s image at t − 1, "
                   "where t is ρ's timestep, and predicts the count from ρ. There is no prediction "
                   "if ρ ≥ 1. `picard_rate` is the ratio of the last two residuals.",
        .inputs = {model_input(), each("points", "points"), each("rho", "rho")},
        .params = site_params(fixed_point_params({}, 200)),
        .output = "measurements",
        .writes = "`raw/residuals` for each evaluation of g, `raw/start` and `raw/end`.",
        .quantities = {"r0", "picard_iters", "picard_rate", "picard_predicted"},
        .cost = {.passes = 8, .alone = true},
    },
    run);

}  // namespace
}  // namespace dgprobe
