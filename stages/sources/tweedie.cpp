#include "stages/common/site.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Site site(context);
  ArtifactWriter& artifact = context.output();
  write_tensor(artifact, "x",
               site.shaped(site.denoiser.denoise(site.clean(), site.level).sample[0]));
  write_tensors(artifact, "condition", site.point.condition);
  if (!site.point.class_name.empty()) artifact.set_attribute("class", site.point.class_name);
}

const Stage stage(
    {
        .name = "tweedie",
        .summary = "Each point's Tweedie projection (x − σ_t·ε)/a_t, from its clean image x = "
                   "a_t·x₀ (Eq. 13).",
        .inputs = site_inputs(),
        .params = site_params({timestep()}),
        .output = "points",
        .writes = "`x`.",
    },
    run);

}  // namespace
}  // namespace dgprobe
