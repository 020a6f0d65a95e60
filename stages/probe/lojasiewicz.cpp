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

void run(Context& context) {
  const ArtifactReader flows = context.input("basins").open();
  const Tensor energies = read_tensor(flows, "raw/energies", at::kDouble);
  const Tensor gradient_norms = read_tensor(flows, "raw/gradient_norms", at::kDouble);

  std::vector<double> slopes;
  std::vector<double> r_squared;
  for (int64_t i = 0; i < energies.size(0); ++i) {
    const LineFit fit = lojasiewicz_fit(to_vector(energies[i]), to_vector(gradient_norms[i]));
    slopes.push_back(fit.slope);
    r_squared.push_back(fit.r_squared);
  }
  std::vector<double> fitted = slopes;
  std::erase_if(fitted, [](double slope) { return std::isnan(slope); });

  Estimate theta = fitted.empty() ? kUnresolved : sample_mean(fitted);
  const double clipped = std::clamp(theta.value, kLeast, kMost);
  if (std::abs(clipped - theta.value) > kSlack) theta = kUnresolved;
  theta.value = clipped;

  ArtifactWriter& artifact =
      write_measurements(context, flows.attribute<int64_t>("t"), {{"lojasiewicz", theta}});
  artifact.write("raw/slopes", slopes);
  artifact.write("raw/r_squared", r_squared);
}

const Stage stage(
    {
        .name = "lojasiewicz",
        .summary =
            "Step 10. The slope of log‖∇E‖ against log(E − E*) over the middle half of each flow, "
            "averaged and clipped to [0.5, 0.99]. A value that the clip moved is `unresolved`.",
        .inputs = {each("basins", "basins")},
        .output = "measurements",
        .writes = "`raw/slopes`, unclipped, and `raw/r_squared`, for each flow.",
        .quantities = {"lojasiewicz"},
    },
    run);

}  // namespace
}  // namespace dgprobe
