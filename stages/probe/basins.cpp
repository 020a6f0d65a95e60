// Step 9: flow down E = ½‖ε‖² from noised points, and count the places where the flows end.

#include "stages/common/projection.hpp"
#include "stages/common/site.hpp"
#include "stages/lib/numerics/clusters.hpp"
#include "stages/lib/numerics/gradient_flow.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  Site site(context);
  const FlowOptions options{.steps = context.integer("steps"),
                            .step_size = context.real("step_size") * site.sigma() * site.sigma(),
                            .tolerance = context.real("stop_below")};
  double evaluations = 0;
  const auto slope = [&](const Tensor& x) {
    context.progress(evaluations++ / static_cast<double>(options.steps + 1));
    const auto [noise, gradient] = site.denoiser.noise_and_energy_gradient(x, site.level);
    return Slope{.energy = row_dots(noise, noise) / 2, .gradient = gradient};
  };
  const Flows flows =
      gradient_flow(slope, site.noised(site.draw_noise(context.integer("starts"))), options);

  const Projection projection(site.denoiser, flows.ends, site.level);
  const Tensor& ends = projection.x;
  const std::vector<double> merges = merge_distances(ends);
  const GapOptions gap{.tolerance = context.real("tolerance") * std::sqrt(site.dimension()),
                       .ratio = context.real("gap_ratio")};
  const Estimate basins = context.text("rule") == "gap" ? count_clusters(merges, gap)
                                                        : count_merged(ends, gap.tolerance);
  ArtifactWriter& artifact =
      write_measurements(context, site.level, {{"basins", projection.backing(basins)}});
  write_tensor(artifact, "raw/energies", flows.energies);
  write_tensor(artifact, "raw/gradient_norms", flows.gradient_norms);
  write_tensor(artifact, "raw/ends", site.shaped(ends));
  artifact.write("raw/merge_distances", merges);
}

const Stage stage(
    {
        .name = "basins",
        .summary = "Step 9. Gradient flows on ½‖ε‖² from noised points, and the number of clusters "
                   "among their Tweedie-projected ends.",
        .inputs = site_inputs(),
        .params = site_params({
            timestep(),
            count("starts", 8, "Flows.", 2, 10'000),
            count("steps", 60, "The most steps of each flow."),
            real("stop_below", 0,
                 "The flows stop once each gradient is below this share of its first."),
            choice("rule", {"gap", "merged"},
                   "`gap` cuts the single-linkage tree at its largest gap; with none, the count is "
                   "the number of flows, and `unresolved`. `merged` links ends within the "
                   "tolerance, and is `unresolved` if one is alone."),
            real("step_size", 0.5,
                 "In units of σ_t². A flow halves it when a step would raise its energy."),
            real("tolerance", 0.01,
                 "Ends that differ by less than this, RMS over the coordinates, are one.", 1e-9),
            real("gap_ratio", 2,
                 "The least ratio between successive merge distances that is a gap.", 1),
        }),
        .output = "measurements",
        .writes = "`raw/energies` and `raw/gradient_norms` [starts, steps + 1], `raw/ends` and "
                  "`raw/merge_distances`.",
        .quantities = {"basins"},
        .cost = {.passes = 2, .times = {"starts", "steps"}},
    },
    run);

}  // namespace
}  // namespace dgprobe
