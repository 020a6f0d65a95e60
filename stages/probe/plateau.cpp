// Step 11: Π_t = mean ‖ε(x̃, t)‖², which tends to D − d (Eq. 10).

#include "stages/common/site.hpp"
#include "stages/lib/numerics/statistics.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  Site site(context);
  const std::vector<double> squares = draw_samples(context.integer("samples"), [&](int64_t count) {
    const Tensor predicted = site.denoiser.noise(site.noised(site.draw_noise(count)), site.t);
    return to_vector(row_dots(predicted, predicted));
  });
  write_measurements(context, site.t, {{"plateau", sample_mean(squares)}})
      .write("raw/samples", squares);
}

const Stage stage(
    {
        .name = "plateau",
        .summary = "Step 11. The mean of ‖ε‖² over noised points, which tends to D − d.",
        .inputs = site_inputs(),
        .params = site_params({timestep(), count("samples", 16, "Noised points.", 2)}),
        .output = "measurements",
        .writes = "`raw/samples`.",
        .quantities = {"plateau"},
        .cost = {.times = {"samples"}},
    },
    run);

}  // namespace
}  // namespace dgprobe
