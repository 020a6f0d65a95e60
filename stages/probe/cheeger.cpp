// Step 8: 2/√κ_max (Eq. 9).

#include <cmath>

#include "stages/common/declare.hpp"
#include "stages/common/measurements.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Estimate peak = Measurements::read(context.input("kappa_max"))["kappa_max"];
  write_measurements(context, std::nullopt,
                     {{"cheeger", peak.decreasing(2 / std::sqrt(peak.value))}});
}

const Stage stage(
    {
        .name = "cheeger",
        .summary = "Step 8. 2/√κ_max, which the paper reads as a bound on the Cheeger constant.",
        .inputs = {each("kappa_max", "kappa_max")},
        .output = "measurements",
        .quantities = {"cheeger"},
    },
    run);

}  // namespace
}  // namespace dgprobe
