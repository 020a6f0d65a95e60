// Step 4: α̂ = r0/(1 − ρ)² (Eq. 5), held against Smale's constant.

#include <cmath>

#include "stages/common/declare.hpp"
#include "stages/common/measurements.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Measurements contraction = Measurements::read(context.input("rho"));
  const Measurements inversion = Measurements::read(context.input("picard"));
  const Estimate& rho = contraction["rho"];

  // Past ρ = 1 the formula shrinks again, and would certify a map that is no contraction.
  Estimate alpha = unresolved("ρ ≥ 1, so the step may not contract");
  Estimate certified{.value = 0};
  if (rho.value < 1) {
    alpha = rho.increasing(inversion["r0"].value / std::pow(1 - rho.value, 2));
    const double smale = (13 - (3 * std::sqrt(17.0))) / 4;
    if (alpha.value < smale) certified = alpha.decreasing(1);
  }
  write_measurements(context, contraction.level_shared_with(inversion),
                     {{"alpha_hat", alpha}, {"certified", certified}});
}

const Stage stage(
    {
        .name = "alpha",
        .summary = "Step 4. α̂ = r0/(1 − ρ)², a proxy for Smale's α. `certified` is 1 if ρ < 1 and "
                   "α̂ < 0.15768.",
        .inputs = {each("rho", "rho"), each("picard", "picard")},
        .output = "measurements",
        .quantities = {"alpha_hat", "certified"},
    },
    run);

}  // namespace
}  // namespace dgprobe
