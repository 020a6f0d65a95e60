// The changes to a point that the model keeps through the most noise.

#include "stages/common/directions.hpp"

#include "stages/lib/geometry/curve.hpp"
#include "stages/lib/geometry/projector.hpp"
#include "stages/lib/numerics/block_krylov.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  Site site(context, 0);
  const NoiseLevel level = curve_levels(site.model->process(), 2).back();
  const Projector projector(site.denoiser, level.a * site.x0 + level.sigma * site.draw_noise(1),
                            level);
  const Eigenpairs pairs =
      leading_by_krylov(projector, context.integer("count"), context.integer("passes") / 2,
                        site.random.split("start"));
  write_directions(write_measurements(context, std::nullopt, {}), site, pairs, level);
}

const Stage stage(
    {
        .name = "directions",
        .summary =
            "The leading eigenvectors of (P + Pᵀ)/2 at a noised point, where σ/a is about 1. "
            "Their residuals say how well they have converged.",
        .inputs = site_inputs(),
        .params = site_params({count("count", 8, "How many to give.", 1, 100),
                               count("passes", 112, "The budget.", 8, 2000)}),
        .output = "measurements",
        .writes = kDirectionArrays,
        .cost = {.passes = 1, .times = {"passes"}},
    },
    run);

}  // namespace
}  // namespace dgprobe
