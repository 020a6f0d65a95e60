// Step 2: ρ = |B_t|·σ_max (Eq. 3).

#include "stages/common/declare.hpp"
#include "stages/common/measurements.hpp"
#include "stages/common/model_artifact.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Measurements spectrum = Measurements::read(context.input("spectrum"));
  const Step step = read_process(context.input("model").open()).step_from(spectrum.timestep());
  write_measurements(context, spectrum.level, {{"rho", step.rate(spectrum["sigma_max"])}});
}

const Stage stage(
    {
        .name = "rho",
        .summary = "Step 2. The contraction rate ρ = |B_t|·σ_max of one inverted DDIM step, at the "
                   "spectrum's timestep.",
        .inputs = {model_input(/*is_run=*/false), each("spectrum", "spectrum")},
        .output = "measurements",
        .quantities = {"rho"},
    },
    run);

}  // namespace
}  // namespace dgprobe
