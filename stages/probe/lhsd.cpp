// A peer for the dimension benchmark: the filter of LHSD (ICML 2026) over P's eigenvalues.

#include "stages/common/lhsd_params.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Site site(context);
  const Lhsd result = lhsd(site.denoiser, site.x0, site.level, lhsd_options(context), site.random);
  write_measurements(context, site.level, {{"lid_lhsd", result.dimension}});
}

const Stage stage(
    {
        .name = "lhsd",
        .summary = "The sum of 1/(1 + (max(0, 1 − λ)/c)^p) over the eigenvalues λ of (P + Pᵀ)/2 at "
                   "the clean point: exactly if P is small, and otherwise by Lanczos quadrature.",
        .inputs = site_inputs(),
        .params = lhsd_params({timestep()}),
        .output = "measurements",
        .quantities = {"lid_lhsd"},
        .cost = {.passes = 200},
    },
    run);

}  // namespace
}  // namespace dgprobe
