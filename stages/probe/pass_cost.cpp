#include "stages/common/site.hpp"
#include "stages/lib/network/work.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Site site(context, 0);
  // The first pass also computes what depends on the timestep alone.
  std::ignore = site.denoiser.noise(site.x0, site.level);
  const double before = operations();
  std::ignore = site.denoiser.noise(site.x0, site.level);
  const double gflop = (operations() - before) / 1e9;
  write_measurements(
      context, std::nullopt,
      {{"pass_gflop",
        gflop > 0 ? Estimate{.value = gflop} : unresolved("this network's layers are not known")}});
}

const Stage stage(
    {
        .name = "pass_cost",
        .summary = "The operations of one forward pass, in billions: those of its matrix products, "
                   "and of its convolutions as direct sums.",
        .inputs = site_inputs(),
        .params = site_params({}),
        .output = "measurements",
        .quantities = {"pass_gflop"},
        .cost = {.passes = 2},
    },
    run);

}  // namespace
}  // namespace dgprobe
