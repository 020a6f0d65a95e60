// Steps 5 and 6: D less the rank of the scores at noised points (Stanczuk et al., 2024).

#include "stages/common/site.hpp"
#include "stages/lib/numerics/rank.hpp"
#include "stages/lib/numerics/statistics.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  Site site(context);
  const Tensor noised = site.noised(site.draw_noise(context.integer("samples")));
  const std::vector<double> values =
      centred_singular_values(site.denoiser.noise(noised, site.t) / -site.sigma());

  const double factor = context.real("factor");
  const int64_t rank = count_above(
      values, factor * median({values.begin() + (std::ssize(values) / 2), values.end()}));
  // With too few samples, or no gap at the cut, the threshold alone has decided the rank.
  const auto cut = static_cast<size_t>(rank);
  const bool resolved = std::ssize(values) == site.dimension() && cut > 0 && cut < values.size() &&
                        values[cut - 1] > factor * values[cut];
  write_measurements(
      context, site.t,
      {{"lid_stanczuk",
        {.value = static_cast<double>(site.dimension() - rank), .status = ok_if(resolved)}}})
      .write("raw/singular_values", values);
}

const Stage stage(
    {
        .name = "stanczuk",
        .summary = "Steps 5 and 6. D less the rank of K centred scores at noised points. It is "
                   "`unresolved` "
                   "unless K > D and the singular values have a gap at the cut.",
        .inputs = site_inputs(),
        .params = site_params({
            timestep(),
            count("samples", 32, "K.", 3, 100'000),
            real("factor", 2,
                 "The rank counts singular values above this times the median of their lower half.",
                 1),
        }),
        .output = "measurements",
        .writes = "`raw/singular_values`.",
        .quantities = {"lid_stanczuk"},
        .cost = {.times = {"samples"}},
    },
    run);

}  // namespace
}  // namespace dgprobe
