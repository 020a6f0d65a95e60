// The number of eigenvalues of (P + Pᵀ)/2 above ½: the dimension at the scale σ_t.

#include "stages/common/site.hpp"
#include "stages/common/spectral_params.hpp"
#include "stages/lib/geometry/noised_count.hpp"
#include "stages/lib/geometry/projector.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Site site(context);
  const Tensor x = site.image(site.level);
  const Projector projector(site.denoiser, x, site.level);
  SpectralAnalysis analysis(projector, spectral_options(context), site.random);
  const Estimate count = context.text("at") == "clean"
                             ? analysis.count_above(0.5, count_target(context))
                             : count_over_noise(site.denoiser, site.x0, site.level, analysis,
                                                spectral_options(context), count_target(context),
                                                site.random.split("points"));

  ArtifactWriter& artifact = write_measurements(context, site.level, {{"lid_count", count}});
  write_spectrum(artifact, "raw", analysis.spectrum());
  write_tensor(artifact, "raw/x", site.shaped(x[0]));
}

const Stage stage(
    {
        .name = "lid_count",
        .summary =
            "The number of eigenvalues of (P + Pᵀ)/2 above ½, where P = I − σ_t·J: at the clean "
            "point, or averaged over noised ones. At one point it is exact if P is small, or if a "
            "few lie above a gap. Otherwise it is sampled by Lanczos quadrature.",
        .inputs = site_inputs(),
        .params = site_params(counted({timestep(), at_param()})),
        .output = "measurements",
        .writes = "`raw/x`, the first point at which P was taken, and its spectral density: "
                  "`raw/eigenvalues`, with "
                  "the `raw/weights` that say how many each stands for.",
        .quantities = {"lid_count"},
        .cost = {.passes = 700},
    },
    run);

}  // namespace
}  // namespace dgprobe
