// Steps 5 and 6: FLIPD = D − σ_t·tr J + ‖ε‖² at the clean point (Eq. 6; Kamkari et al., 2024).
// The first two terms are tr P.

#include "stages/common/estimator_params.hpp"
#include "stages/common/precision.hpp"
#include "stages/common/site.hpp"
#include "stages/lib/geometry/projector.hpp"
#include "stages/lib/numerics/trace.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Site site(context);
  const Projector projector(site.denoiser, site.clean(), site.level);
  const Tensor noise = projector.noise().view({-1, projector.block_size()});
  const auto precision =
      projector.block_size() > context.integer("exact_up_to") ? use_precision(context) : nullptr;
  const Trace flipd = trace(projector,
                            {.exact_up_to = context.integer("exact_up_to"),
                             .sampling = sampling_options(context),
                             .offset = dot_product(noise, noise)},
                            site.random);

  ArtifactWriter& artifact =
      write_measurements(context, site.level, {{"lid_flipd", site.as_dimension(flipd.estimate)}});
  if (flipd.blocks.empty()) {
    artifact.write("raw/samples", flipd.probes);
  } else {
    write_tensor(artifact, "raw/block_flipd",
                 at::tensor(flipd.blocks, at::kDouble) + row_dots(noise, noise));
  }
}

const Stage stage(
    {
        .name = "flipd",
        .summary = "Steps 5 and 6. D − σ_t·tr J + ‖ε‖² at the clean point. It is `unresolved` "
                   "outside [0, D].",
        .inputs = site_inputs(),
        .params = site_params(sampled({timestep(), exact_param(), precision_param()},
                                      "Hutchinson probes of ±1.")),
        .output = "measurements",
        .writes = "`raw/samples`, or if it is exact `raw/block_flipd`, which has a value for each "
                  "point of a cloud.",
        .quantities = {"lid_flipd"},
        .cost = {.passes = 1, .times = {"samples"}},
    },
    run, inspect_precision);

}  // namespace
}  // namespace dgprobe
