// Step 10: the exponent θ in ‖∇E‖ ∝ (E − E*)^θ along the flows of step 9 (Eq. 12).

#include <algorithm>

#include "stages/common/declare.hpp"
#include "stages/common/measurements.hpp"
#include "stages/lib/numerics/gradient_flow.hpp"

namespace dgprobe {
namespace {

constexpr double kLeast = 0.5;
constexpr double kMost = 0.99;
/// E* is only a flow's least energy, so even a quadratic's θ = ½ comes out a little low.
constexpr double kSlack = 0.01;
constexpr double kLeastRSquared = 0.95;

void run(Context& context) {
  const ArtifactReader flows = context.input("basins").open();
  const Tensor energies = read_tensor(flows, "raw/energies", at::kDouble);
  const Tensor gradient_norms = read_tensor(flows, "raw/gradient_norms", at::kDouble);

  std::vector<double> slopes;
  std::vector<double> r_squared;
  bool settled = true;
  for (int64_t i = 0; i < energies.size(0); ++i) {
    const LojasiewiczFit fit =
        lojasiewicz_fit(to_vector(energies[i]), to_vector(gradient_norms[i]));
    slopes.push_back(fit.line.slope);
    r_squared.push_back(fit.line.r_squared);
    settled = settled && fit.settled;
  }
  const auto mean_of_fits = [](std::vector<double> values) {
    std::erase_if(values, [](double value) { return std::isnan(value); });
    return values.empty() ? unresolved("the flows were too short for a fit") : sample_mean(values);
  };

  const Estimate quality = mean_of_fits(r_squared);
  Estimate theta = mean_of_fits(slopes);
  if (theta.status == Status::ok) {
    const double reported =
        context.boolean("clip") ? std::clamp(theta.value, kLeast, kMost) : theta.value;
    theta = theta.provided(settled, "the flows stopped before they came near their least energy")
                .provided(quality.value >= kLeastRSquared, "the flows do not follow a power law")
                .provided(std::abs(reported - theta.value) <= kSlack,
                          "the fit was outside [0.5, 0.99], and is clipped");
    theta.value = reported;
  }
  ArtifactWriter& artifact =
      write_measurements(context, Measurements::read(context.input("basins")).level,
                         {{"lojasiewicz", theta}, {"lojasiewicz_r2", quality}});
  artifact.write("raw/slopes", slopes);
  artifact.write("raw/r_squared", r_squared);
}

const Stage stage(
    {
        .name = "lojasiewicz",
        .summary = "Step 10. The mean slope of log‖∇E‖ against log(E − E*) over the middle half of "
                   "each flow, and the fits' mean R². It is `unresolved` if that is below 0.95, if "
                   "the flows had not settled, or if the clip moved it.",
        .inputs = {each("basins", "basins")},
        .params = {{.name = "clip",
                    .type = Type::boolean,
                    .fallback = true,
                    .doc = "Clip to [0.5, 0.99], as the paper does."}},
        .output = "measurements",
        .writes = "`raw/slopes`, unclipped, and `raw/r_squared`, for each flow.",
        .quantities = {"lojasiewicz", "lojasiewicz_r2"},
    },
    run);

}  // namespace
}  // namespace dgprobe
