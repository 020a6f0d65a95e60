// Step 7: κ_t = σ_max/σ_min (Eq. 8).

#include "stages/common/declare.hpp"
#include "stages/common/measurements.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Measurements spectrum = Measurements::read(context.input("spectrum"));
  const Estimate& largest = spectrum["sigma_max"];
  const Estimate& smallest = spectrum["sigma_min"];
  write_measurements(context, spectrum.level,
                     {{"kappa", combined(largest, smallest.decreasing(1 / smallest.value),
                                         largest.value / smallest.value)}});
}

const Stage stage(
    {
        .name = "kappa",
        .summary = "Step 7. The condition number σ_max/σ_min, at the spectrum's timestep.",
        .inputs = {each("spectrum", "spectrum")},
        .output = "measurements",
        .quantities = {"kappa"},
    },
    run);

}  // namespace
}  // namespace dgprobe
