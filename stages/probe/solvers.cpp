// Figure 2: four ways to solve step 3's fixed point, from the same start.

#include "stages/common/inversion_step.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Site site(context);
  const InversionStep step(site);
  const FixedPointOptions options = fixed_point_options(context);
  // The forward step's prior: G = ‖x − (a_t/a_{t−1})·x_{t−1}‖²/2β.
  const auto& [from, to] = step.step();
  const double scale = step.step().scale();
  const Prior prior{.mean = scale * step.start(),
                    .variance = std::pow(from.sigma, 2) - std::pow(scale * to.sigma, 2),
                    .weight = context.real("prior_weight")};
  const std::vector<std::pair<std::string, FixedPoint>> solutions{
      {"picard", picard(step, step.start(), options)},
      {"anderson", anderson(step, step.start(), options, context.integer("memory"))},
      {"nri", scalar_newton(step, step.start(), options, {.mean = prior.mean})},
      {"gnri", scalar_newton(step, step.start(), options, prior)}};

  std::vector<Measurements::Row> rows;
  for (const auto& [name, solution] : solutions) {
    if (name != "picard") rows.emplace_back(name + "_iters", iteration_count(solution));
  }
  ArtifactWriter& artifact = write_measurements(context, site.level, rows);
  artifact.set_attribute("tolerance", options.tolerance);
  for (const auto& [name, solution] : solutions)
    artifact.write("raw/" + name + "_residuals", solution.residuals);
}

const Stage stage(
    {
        .name = "solvers",
        .summary = "Inverts one DDIM step by Picard iteration, by Anderson's mixing, and by the "
                   "scalar Newton schemes NRI and GNRI of Samuel et al. (2025).",
        .inputs = site_inputs(),
        .params = site_params(fixed_point_params(
            {timestep(), count("memory", 5, "The earlier steps that Anderson mixes.", 1, 100),
             real("prior_weight", 0.1, "GNRI's λ.")},
            50)),
        .output = "measurements",
        .writes = "`raw/picard_residuals`, and the same for `anderson`, `nri` and `gnri`.",
        .quantities = {"anderson_iters", "nri_iters", "gnri_iters"},
        .cost = {.passes = 2, .times = {"max_iterations"}, .alone = true},
    },
    run);

}  // namespace
}  // namespace dgprobe
