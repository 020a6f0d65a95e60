// A peer for the dimension benchmark: the filter of LHSD (ICML 2026) over P's eigenvalues.

#include "stages/common/estimator_params.hpp"
#include "stages/common/site.hpp"
#include "stages/lib/geometry/projector.hpp"
#include "stages/lib/numerics/spectral_analysis.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Site site(context);
  const Projector projector(site.denoiser, site.clean(), site.level);
  const double cutoff = context.real("cutoff");
  const double power = context.real("power");
  const SpectralAnalysis::Options options{.exact_up_to = context.integer("exact_up_to"),
                                          .first_probes = context.integer("samples")};
  const Estimate sum = SpectralAnalysis(projector, options, site.random).sum_of([&](double value) {
    return 1 / (1 + std::pow(std::max(0.0, 1 - value) / cutoff, power));
  });
  write_measurements(context, site.level, {{"lid_lhsd", sum}});
}

const Stage stage(
    {
        .name = "lhsd",
        .summary = "The sum of 1/(1 + (max(0, 1 − λ)/c)^p) over the eigenvalues λ of (P + Pᵀ)/2 at "
                   "the clean point: exactly if P is small, and otherwise by Lanczos quadrature.",
        .inputs = site_inputs(),
        .params = site_params({timestep(), real("cutoff", 0.1, "c.", 1e-6), real("power", 4, "p."),
                               exact_param(), count("samples", 16, "Probes.", 2, 1000)}),
        .output = "measurements",
        .quantities = {"lid_lhsd"},
        .cost = {.passes = 200},
    },
    run);

}  // namespace
}  // namespace dgprobe
