// tr P = D − σ_t·tr J, where the network was trained.

#include "stages/common/estimator_params.hpp"
#include "stages/common/precision.hpp"
#include "stages/common/site.hpp"
#include "stages/lib/geometry/projector.hpp"
#include "stages/lib/numerics/trace.hpp"

namespace dgprobe {
namespace {

/// Each probe has a noised point of its own, so the standard error covers the noise as well.
Trace over_noised_points(const Context& context, Site& site, const SamplingOptions& options) {
  Samples samples = draw_samples(options, [&](int64_t count) {
    std::vector<double> values;
    while (std::ssize(values) < count) {
      const Projector projector(site.denoiser, site.noised(site.draw_noise(1)), site.level);
      const Tensor v = site.random.signs(1, site.dimension());
      const auto precision = use_precision(context);
      values.push_back(dot_product(v, projector.apply(v)));
    }
    return values;
  });
  return {.estimate = samples.mean, .probes = std::move(samples.values), .blocks = {}};
}

Trace at_clean_point(const Context& context, const Site& site, const TraceOptions& options) {
  const Projector projector(site.denoiser, site.clean(), site.level);
  const auto precision =
      projector.block_size() > options.exact_up_to ? use_precision(context) : nullptr;
  return trace(projector, options, site.random);
}

void run(Context& context) {
  Site site(context);
  const TraceOptions options{.exact_up_to = context.integer("exact_up_to"),
                             .sampling = sampling_options(context)};
  const Trace tr = context.text("at") == "noised"
                       ? over_noised_points(context, site, options.sampling)
                       : at_clean_point(context, site, options);
  write_measurements(context, site.level, {{"lid_trace", site.as_dimension(tr.estimate)}})
      .write("raw/samples", tr.probes);
}

const Stage stage(
    {
        .name = "lid_trace",
        .summary = "The trace of P = I − σ_t·J, at the clean point or averaged over noised ones. "
                   "It is `unresolved` outside [0, D].",
        .inputs = site_inputs(),
        .params = site_params(sampled({timestep(), at_param(), exact_param(), precision_param()},
                                      "Hutchinson probes of ±1.")),
        .output = "measurements",
        .writes = "`raw/samples`.",
        .quantities = {"lid_trace"},
        .cost = {.passes = 2, .times = {"samples"}, .alone = true},
    },
    run, inspect_precision);

}  // namespace
}  // namespace dgprobe
