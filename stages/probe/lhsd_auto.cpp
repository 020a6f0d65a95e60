// LHSD at the noise level that its own rule chooses.

#include "stages/common/lhsd_params.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Site site(context, 0);
  const Lhsd result = lhsd_by_rule(site.denoiser, site.x0, lhsd_options(context), site.random);
  write_measurements(context, std::nullopt, {{"lid_lhsd_auto", result.dimension, result.level}});
}

const Stage stage(
    {
        .name = "lhsd_auto",
        .summary = "`lhsd` at the noise level where its cut-off lies between the spectrum's peaks, "
                   "with the fewest eigenvalues near it. It tries each level of `lid`'s ladder up "
                   "to σ/a = 1.",
        .inputs = site_inputs(),
        .params = lhsd_params({}),
        .output = "measurements",
        .quantities = {"lid_lhsd_auto"},
        .cost = {.passes = 1400},
    },
    run);

}  // namespace
}  // namespace dgprobe
