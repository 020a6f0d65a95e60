// Whether plain Picard iteration inverts the sampler that `invert` undoes. The paper's single step
// has a stride of 1, and says little of that.

#include "stages/common/sampler_steps.hpp"
#include "stages/common/site.hpp"
#include "stages/lib/process/step_geometry.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Site site(context, 0);
  const Process& process = site.model->process();
  const std::vector<Step> chain = chain_of(context, process);
  if (!site.denoiser.can_denoise(chain.back().from)) {
    write_measurements(context, chain.back().from, {{"sampler_converges", unresolved(kNoSignal)}});
    return;
  }
  Ascent ascent{.x = site.x0.to(at::kDouble),
                .options = {.accelerate = false},
                .keeps_every_point = true,
                .ends_at_failure = true};
  ascend(site.denoiser, chain, {&ascent, 1}, [&](double done) { context.progress(0.9 * done); });

  const SolvedStep worst = std::ranges::max(ascent.steps, {}, [](const SolvedStep& solved) {
    return std::pair(!solved.summary.converged, solved.summary.passes);
  });
  const bool converged = worst.summary.converged;
  const int64_t evaluations = worst.summary.passes / site.denoiser.branches();
  write_measurements(
      context, worst.step.from,
      {{"sampler_converges", {.value = converged ? 1.0 : 0.0, .note = name_of(chain, process)}},
       {"sampler_iters", Estimate{.value = static_cast<double>(evaluations)}.provided(
                             converged, "the iteration did not converge", Status::lower_bound)},
       {"sampler_rho", spectral_rate(site.denoiser, worst, site.random)}});
}

const Stage stage(
    {
        .name = "worst_step",
        .summary =
            "Undoes the model's sampler by plain Picard iteration, as `invert` does with "
            "`solver: picard`. Its rows are of the first step that does not converge, or else of "
            "the slowest.",
        .inputs = site_inputs(),
        .params = site_params({steps_param()}),
        .output = "measurements",
        .quantities = {"sampler_converges", "sampler_iters", "sampler_rho"},
        .cost = {.passes = 8, .times = {"steps"}, .alone = true},
    },
    run);

}  // namespace
}  // namespace dgprobe
