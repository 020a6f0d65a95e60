// Step 3: invert one DDIM step as the fixed point of g(x) = (a_t/a_{t−1})·x_{t−1} + B_t·ε(x, t)
// (Eq. 2), and compare the count with Banach's, log(tolerance/r0)/log ρ (Eq. 4).

#include "stages/common/site.hpp"
#include "stages/lib/numerics/fixed_point.hpp"

namespace dgprobe {
namespace {

Estimate predicted_count(const Estimate& rho, double r0, double tolerance) {
  if (rho.value >= 1) return unresolved("ρ ≥ 1, so the step may not contract");
  if (r0 < tolerance) return {.value = 0};
  return rho.increasing(std::log(tolerance / r0) / std::log(rho.value));
}

Estimate measured_count(const FixedPoint& solution) {
  return Estimate{.value = static_cast<double>(solution.residuals.size())}
      .provided(solution.stop == FixedPoint::Stop::converged, "the iteration reached its cap",
                Status::lower_bound)
      .provided(solution.stop != FixedPoint::Stop::diverged, "the iteration diverged");
}

/// The first ratios reflect where the iteration started, and the last is nearest to its limit.
Estimate measured_rate(const std::vector<double>& residuals) {
  if (residuals.size() < 2) return unresolved("the start was already within the tolerance");
  return {.value = residuals.back() / residuals[residuals.size() - 2]};
}

void run(Context& context) {
  const Measurements contraction = Measurements::read(context.input("rho"));
  const Site site(context, contraction.timestep());
  const Schedule& schedule = site.denoiser.schedule();
  const int64_t t = site.t;

  const Tensor previous = site.image(t - 1).to(at::kDouble);
  const auto g = [&](const Tensor& x) {
    return schedule.a(t) / schedule.a(t - 1) * previous +
           schedule.inversion_weight(t) * site.denoiser.noise(x, t);
  };
  const FixedPointOptions options{.tolerance = context.real("tolerance"),
                                  .max_evaluations = context.integer("max_iterations")};
  const FixedPoint solution = picard(g, previous, options);

  const double r0 = solution.residuals.front();
  ArtifactWriter& artifact = write_measurements(
      context, t,
      {{"r0", {.value = r0}},
       {"picard_iters", measured_count(solution)},
       {"picard_rate", measured_rate(solution.residuals)},
       {"picard_predicted", predicted_count(contraction["rho"], r0, options.tolerance)}});
  artifact.write("raw/residuals", solution.residuals);
  write_tensor(artifact, "raw/start", site.shaped(previous[0]));
  write_tensor(artifact, "raw/end", site.shaped(solution.x[0]));
}

const Stage stage(
    {
        .name = "picard",
        .summary = "Step 3. Inverts one DDIM step by Picard iteration from x₀'s image at t − 1, "
                   "where t is ρ's timestep, and predicts the count from ρ. There is no prediction "
                   "if ρ ≥ 1. `picard_rate` is the ratio of the last two residuals.",
        .inputs = {model_input(), each("points", "points"), each("rho", "rho")},
        .params = site_params({
            at_param(),
            real("tolerance", 1e-4, "On ‖x − g(x)‖₂.", 1e-12),
            count("max_iterations", 200, "A count that reaches this is a lower bound."),
        }),
        .output = "measurements",
        .writes = "`raw/residuals` for each evaluation of g, `raw/start` and `raw/end`.",
        .quantities = {"r0", "picard_iters", "picard_rate", "picard_predicted"},
        .cost = {.passes = 8},
    },
    run);

}  // namespace
}  // namespace dgprobe
