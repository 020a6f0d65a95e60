#include "stages/common/manifold_file.hpp"
#include "stages/lib/models/ideal_denoiser.hpp"

namespace dgprobe {
namespace {

Json inspect(const Context& context) {
  const ManifoldSpec spec = manifold_input_spec(context);
  if (!has_ideal_denoiser(spec)) {
    throw InputError(
        "only `gaussian` pieces, or one `sphere`, have an exact denoiser; use train_denoiser");
  }
  return ModelFacts{.timesteps = ddpm_schedule().steps(), .shape = spec.shape()}.json();
}

void run(Context& context) { write_model(context.output(), read_manifold_input(context)); }

const Stage stage(
    {
        .name = "exact_model",
        .summary = "The ideal denoiser of Gaussian flats or of one sphere, in closed form, with T "
                   "= 1000 and β from 10⁻⁴ to 0.02.",
        .inputs = {manifold_input()},
        .output = "model",
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
