// Steps 5 and 6: the denoising loss, mean ‖ε(x̃, t) − n‖² (Eq. 7; Yeats et al., 2025).

#include "stages/common/site.hpp"
#include "stages/lib/numerics/statistics.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  Site site(context);
  const std::vector<double> losses = draw_samples(context.integer("samples"), [&](int64_t count) {
    const Tensor noise = site.draw_noise(count);
    const Tensor error = site.denoiser.noise(site.noised(noise), site.t) - noise;
    return to_vector(row_dots(error, error));
  });
  write_measurements(context, site.t, {{"lid_yeats", sample_mean(losses)}})
      .write("raw/samples", losses);
}

const Stage stage(
    {
        .name = "yeats",
        .summary =
            "Steps 5 and 6. The mean of ‖ε(x̃, t) − n‖² over noised points x̃ = a_t·x₀ + σ_t·n.",
        .inputs = site_inputs(),
        .params = site_params({timestep(), count("samples", 16, "Noised points.", 2)}),
        .output = "measurements",
        .writes = "`raw/samples`.",
        .quantities = {"lid_yeats"},
        .cost = {.times = {"samples"}},
    },
    run);

}  // namespace
}  // namespace dgprobe
