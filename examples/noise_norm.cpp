// An example of a stage: ‖ε‖ at the clean point. Copied to stages/probe/, it is part of the next
// build.

#include "stages/common/site.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Site site(context);
  const Tensor noise = site.denoiser.noise(site.clean(), site.level);
  ArtifactWriter& artifact =
      write_measurements(context, site.level, {{"noise_norm", {.value = euclidean_norm(noise)}}});
  write_tensor(artifact, "raw/noise", site.shaped(noise[0]));
}

const Stage stage(
    {
        .name = "noise_norm",
        .summary = "The length of the predicted noise at the clean point.",
        .inputs = site_inputs(),
        .params = site_params({timestep()}),
        .output = "measurements",
        .writes = "`raw/noise`.",
        .quantities = {"noise_norm"},
    },
    run);

}  // namespace
}  // namespace dgprobe
