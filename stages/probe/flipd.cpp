// Steps 5 and 6: FLIPD = D − σ_t·tr J + ‖ε‖² at the clean point (Eq. 6; Kamkari et al., 2024).

#include "stages/common/site.hpp"
#include "stages/lib/numerics/trace.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Site site(context);
  const Linearization jacobian = site.denoiser.linearize(site.clean(), site.t);
  const Trace tr = trace(jacobian, context.integer("probes"), site.random);

  const auto ambient = static_cast<double>(site.dimension());
  const double lid = ambient - (site.sigma() * tr.estimate.value) +
                     dot_product(jacobian.noise(), jacobian.noise());
  ArtifactWriter& artifact =
      write_measurements(context, site.t,
                         {{"lid_flipd",
                           {.value = lid,
                            .standard_error = site.sigma() * tr.estimate.standard_error,
                            .status = ok_if(lid >= 0 && lid <= ambient)}}});

  if (tr.blocks.empty()) {
    artifact.write("raw/trace_probes", tr.probes);
    return;
  }
  const Tensor noise = jacobian.noise().view({-1, jacobian.block_size()});
  write_tensor(artifact, "raw/block_flipd",
               jacobian.block_size() - site.sigma() * at::tensor(tr.blocks, at::kDouble) +
                   row_dots(noise, noise));
}

const Stage stage(
    {
        .name = "flipd",
        .summary = "Steps 5 and 6. D − σ_t·tr J + ‖ε‖² at the clean point. It is `unresolved` "
                   "outside [0, D].",
        .inputs = site_inputs(),
        .params = site_params(
            {timestep(),
             count("probes", 16,
                   "Hutchinson probes of ±1, unless small blocks make the trace exact.", 2)}),
        .output = "measurements",
        .writes = "`raw/trace_probes`, or `raw/block_flipd` for each point of a cloud.",
        .quantities = {"lid_flipd"},
        .cost = {.times = {"probes"}},
    },
    run);

}  // namespace
}  // namespace dgprobe
