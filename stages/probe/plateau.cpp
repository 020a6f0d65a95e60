// Step 11: Π_t = mean ‖ε(x̃, t)‖², which tends to D − d (Eq. 10).

#include "stages/common/estimator_params.hpp"
#include "stages/common/site.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  Site site(context);
  const auto ambient = static_cast<double>(site.dimension());
  // D − Π is sampled, so that the target applies to the dimension that Π is read for.
  const Samples deficits = draw_samples(sampling_options(context), [&](int64_t count) {
    const Tensor noise = site.draw_noise(count);
    const Tensor predicted = site.denoiser.noise(site.noised(noise), site.level);
    if (context.boolean("control_variate"))
      return to_vector(row_dots(noise - predicted, noise + predicted));
    return to_vector(ambient - row_dots(predicted, predicted));
  });
  Estimate plateau = deficits.mean;
  plateau.value = ambient - plateau.value;
  write_tensor(write_measurements(context, site.level, {{"plateau", plateau}}), "raw/samples",
               ambient - at::tensor(deficits.values, at::kDouble));
}

const Stage stage(
    {
        .name = "plateau",
        .summary = "Step 11. The mean of ‖ε‖² over noised points, which tends to D − d.",
        .inputs = site_inputs(),
        .params = site_params(
            sampled({timestep(), flag("control_variate",
                                      "Subtract ‖n‖² − D from each sample. That keeps the mean, "
                                      "and takes the variance from about 2D to about 2d.")},
                    "Noised points.")),
        .output = "measurements",
        .writes = "`raw/samples`.",
        .quantities = {"plateau"},
        .cost = {.passes = 1, .times = {"samples"}},
    },
    run);

}  // namespace
}  // namespace dgprobe
