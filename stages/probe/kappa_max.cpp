// Step 7: the peak of κ_t over its grid.

#include "stages/common/declare.hpp"
#include "stages/common/measurements.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  std::vector<int64_t> timesteps;
  std::vector<double> curve;
  Estimate peak;
  for (const auto& item : context.inputs("kappa")) {
    const Measurements at_t = Measurements::read(item);
    const Estimate& kappa = at_t["kappa"];
    timesteps.push_back(at_t.timestep());
    curve.push_back(kappa.value);
    // A bound anywhere on the grid may hide the peak.
    peak = combined(peak, kappa, std::fmax(peak.value, kappa.value));
  }
  ArtifactWriter& artifact = write_measurements(context, std::nullopt, {{"kappa_max", peak}});
  artifact.write("raw/t", timesteps);
  artifact.write("raw/kappa", curve);
}

const Stage stage(
    {
        .name = "kappa_max",
        .summary = "Step 7. The largest κ over a grid of timesteps.",
        .inputs = {{.name = "kappa", .accepts = "kappa", .each = true, .many = true}},
        .output = "measurements",
        .writes = "`raw/t` and `raw/kappa`.",
        .quantities = {"kappa_max"},
    },
    run);

}  // namespace
}  // namespace dgprobe
