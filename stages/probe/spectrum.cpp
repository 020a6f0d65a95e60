// Step 1: the extreme singular values of J = ∂ε/∂x.

#include "stages/common/estimator_params.hpp"
#include "stages/common/site.hpp"
#include "stages/lib/numerics/blocks.hpp"
#include "stages/lib/numerics/lanczos.hpp"
#include "stages/lib/numerics/power_iteration.hpp"

namespace dgprobe {
namespace {

/// Single-precision products cannot tell a singular value below this share of σ_max from zero.
constexpr double kRounding = 1e-6;

ArtifactWriter& write_extremes(Context& context, const NoiseLevel& level, const Estimate& largest,
                               Estimate smallest) {
  if (smallest.value < kRounding * largest.value) {
    smallest = Estimate{.value = kRounding * largest.value}.provided(
        false, "J is singular to within rounding", Status::upper_bound);
  }
  return write_measurements(context, level, {{"sigma_max", largest}, {"sigma_min", smallest}});
}

ArtifactWriter& exactly(Context& context, const Site& site, const LinearOperator& jacobian) {
  const Tensor values = at::linalg_svdvals(diagonal_blocks(jacobian));
  ArtifactWriter& artifact =
      write_extremes(context, site.level, {.value = values.max().item<double>()},
                     {.value = values.min().item<double>()});
  write_tensor(artifact, "raw/singular_values", values);
  return artifact;
}

Extremes by_power_iteration(const LinearOperator& jacobian, const Random& random,
                            const IterationOptions& options) {
  const SingularValue largest = largest_by_power_iteration(jacobian, random.split("max"), options);
  return {.largest = largest,
          .smallest = smallest_by_power_iteration(jacobian, largest.estimate.value,
                                                  random.split("min"), options)};
}

ArtifactWriter& iteratively(Context& context, const Site& site, const LinearOperator& jacobian) {
  const IterationOptions options{.steps = context.integer("steps"),
                                 .tolerance = context.real("tolerance")};
  const auto [largest, smallest] = context.text("method") == "power"
                                       ? by_power_iteration(jacobian, site.random, options)
                                       : extremes_by_lanczos(jacobian, site.random, options);
  ArtifactWriter& artifact =
      write_extremes(context, site.level, largest.estimate, smallest.estimate);
  artifact.write("raw/sigma_max_history", largest.history);
  artifact.write("raw/sigma_min_history", smallest.history);
  return artifact;
}

void run(Context& context) {
  const Site site(context);
  const Tensor x = site.image(site.level);
  const Linearization jacobian = site.denoiser.linearize(x, site.level);
  ArtifactWriter& artifact = jacobian.block_size() <= context.integer("exact_up_to")
                                 ? exactly(context, site, jacobian)
                                 : iteratively(context, site, jacobian);
  write_tensor(artifact, "raw/x", site.shaped(x[0]));
}

const Stage stage(
    {
        .name = "spectrum",
        .summary = "Step 1. The extreme singular values of J = ∂ε/∂x. Both are exact if J or its "
                   "blocks are small.",
        .inputs = site_inputs(),
        .params = site_params({
            timestep(),
            at_param(),
            exact_param(),
            choice("method", {"power", "lanczos"},
                   "`power` iterates on JᵀJ and then on cI − JᵀJ, for all the steps. `lanczos` "
                   "stops when σ_max meets the tolerance, and only bounds σ_min."),
            count("steps", 20, "The most steps of an iteration."),
            real("tolerance", 1e-3,
                 "The relative accuracy below which a value is `ok`, and not a bound."),
        }),
        .output = "measurements",
        .writes = "`raw/x`, where J was taken, and either `raw/singular_values` of each block or "
                  "`raw/sigma_max_history` and `raw/sigma_min_history`.",
        .quantities = {"sigma_max", "sigma_min"},
        .cost = {.passes = 4, .times = {"steps"}, .alone = true},
    },
    run);

}  // namespace
}  // namespace dgprobe
