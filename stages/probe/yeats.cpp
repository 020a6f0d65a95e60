// Steps 5 and 6: the denoising loss, mean ‖ε(x̃, t) − n‖² (Eq. 7; Yeats et al., 2025).

#include "stages/common/estimator_params.hpp"
#include "stages/common/site.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  Site site(context);
  const Samples losses = draw_samples(sampling_options(context), [&](int64_t count) {
    const Tensor noise = site.draw_noise(count);
    const Tensor error = site.denoiser.noise(site.noised(noise), site.level) - noise;
    return to_vector(row_dots(error, error));
  });
  write_measurements(context, site.level, {{"lid_yeats", site.as_dimension(losses.mean)}})
      .write("raw/samples", losses.values);
}

const Stage stage(
    {
        .name = "yeats",
        .summary = "Steps 5 and 6. The mean of ‖ε(x̃, t) − n‖² over noised points x̃ = a_t·x₀ + "
                   "σ_t·n. It is `unresolved` above D.",
        .inputs = site_inputs(),
        .params = site_params(sampled({timestep()}, "Noised points.")),
        .output = "measurements",
        .writes = "`raw/samples`.",
        .quantities = {"lid_yeats"},
        .cost = {.passes = 1, .times = {"samples"}},
    },
    run);

}  // namespace
}  // namespace dgprobe
