// Step 1: the extreme singular values of J = ∂ε/∂x.

#include "stages/common/site.hpp"
#include "stages/lib/numerics/blocks.hpp"
#include "stages/lib/numerics/power_iteration.hpp"

namespace dgprobe {
namespace {

/// Single-precision products cannot tell a singular value below this share of σ_max from zero.
constexpr double kRounding = 1e-6;

ArtifactWriter& write_extremes(Context& context, int64_t t, const Estimate& largest,
                               Estimate smallest) {
  if (smallest.value < kRounding * largest.value) {
    smallest = {.value = kRounding * largest.value, .status = Status::upper_bound};
  }
  return write_measurements(context, t, {{"sigma_max", largest}, {"sigma_min", smallest}});
}

ArtifactWriter& exactly(Context& context, const Site& site, const LinearOperator& jacobian) {
  const Tensor values = at::linalg_svdvals(diagonal_blocks(jacobian));
  ArtifactWriter& artifact = write_extremes(context, site.t, {.value = values.max().item<double>()},
                                            {.value = values.min().item<double>()});
  write_tensor(artifact, "raw/singular_values", values);
  return artifact;
}

ArtifactWriter& by_power_iteration(Context& context, const Site& site,
                                   const LinearOperator& jacobian) {
  const IterationOptions options{.steps = context.integer("steps"),
                                 .tolerance = context.real("tolerance")};
  const SingularValue largest =
      largest_by_power_iteration(jacobian, site.random.split("max"), options);
  const SingularValue smallest = smallest_by_power_iteration(jacobian, largest.estimate.value,
                                                             site.random.split("min"), options);
  ArtifactWriter& artifact = write_extremes(context, site.t, largest.estimate, smallest.estimate);
  artifact.write("raw/sigma_max_history", largest.history);
  artifact.write("raw/sigma_min_history", smallest.history);
  return artifact;
}

void run(Context& context) {
  const Site site(context);
  const Tensor x = site.image(site.t);
  const Linearization jacobian = site.denoiser.linearize(x, site.t);
  ArtifactWriter& artifact = has_small_blocks(jacobian)
                                 ? exactly(context, site, jacobian)
                                 : by_power_iteration(context, site, jacobian);
  write_tensor(artifact, "raw/x", site.shaped(x[0]));
}

const Stage stage(
    {
        .name = "spectrum",
        .summary =
            "Step 1. σ_max by power iteration on JᵀJ, and σ_min by power iteration on cI − JᵀJ. "
            "Both are exact if J is made of blocks of up to 16×16.",
        .inputs = site_inputs(),
        .params = site_params({
            timestep(),
            at_param(),
            count("steps", 20, "Steps of each iteration."),
            real("tolerance", 1e-3,
                 "The relative accuracy below which a value is `ok`, and not a bound."),
        }),
        .output = "measurements",
        .writes = "`raw/x`, where J was taken, and either `raw/singular_values` of each block or "
                  "`raw/sigma_max_history` and `raw/sigma_min_history`.",
        .quantities = {"sigma_max", "sigma_min"},
        .cost = {.passes = 4, .times = {"steps"}},
    },
    run);

}  // namespace
}  // namespace dgprobe
