// The first answer: dimension at each scale, and whether the point is like the model's data.

#include "stages/lib/geometry/curve.hpp"

#include "stages/common/curve_artifact.hpp"
#include "stages/common/estimator_params.hpp"
#include "stages/common/site.hpp"

namespace dgprobe {
namespace {

void measure_together(std::span<Context> contexts) {
  const Context& first = contexts.front();
  Sites batch(contexts);
  const Site& site = batch.sites.front();
  const CurveOptions options{.levels = curve_levels(site.model->process(), first.integer("levels")),
                             .shape = site.point.x.sizes().vec(),
                             .max_passes = first.integer("max_samples"),
                             .target = target_of(first)};
  std::vector randoms(std::from_range, batch.sites | std::views::transform(&Site::random));
  const std::vector<Curve> curves = dimension_curves(site.denoiser, batch.x0, randoms, options,
                                                     [&](double done) { first.progress(done); });

  for (auto [context, curve] : std::views::zip(contexts, curves)) {
    std::vector<Measurements::Row> rows{{"surprise", curve.surprise()}};
    for (const CurvePoint& point : curve.points) {
      rows.emplace_back("lid_trace", point.trace, point.level);
      rows.emplace_back("surprise", point.surprise(), point.level);
    }
    write_curve(write_measurements(context, std::nullopt, rows, curve.passes), curve);
  }
}

/// Eight passes leave an error of about 2%.
Json inspect(const Context& context) {
  const double designs = std::pow(0.02 / std::max(context.real("target_share"), 1e-6), 2);
  const double passes = std::clamp(8 * designs, 8.0, std::max(8.0, context.real("max_samples")));
  return {{"passes", passes * context.real("levels")}};
}

void run(std::span<Context> contexts) { Sites::by_condition(contexts, measure_together); }

const Stage stage(
    {
        .name = "curve",
        .summary = "The dimension curve `lid_trace`, which is tr P over a ladder of noise levels, "
                   "from eight forward passes at each. The same passes give `surprise`, the "
                   "network's error over the error that P expects, and a map of the dimension.",
        .inputs = site_inputs(),
        .params = site_params(targeted({count(
            "levels", 8, "In equal steps of log σ/a, from the finest noise to 1.", 2, 1000)})),
        .output = "measurements",
        .writes = "`raw/map` for an image, and for each level `levels/sigma`, `levels/trace`, "
                  "`levels/stderr`, `levels/squares` (Σλ²) and `levels/error` (‖n − ε‖²).",
        .quantities = {"lid_trace", "surprise"},
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
