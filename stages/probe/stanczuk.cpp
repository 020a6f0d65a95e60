// Steps 5 and 6: D less the rank of the scores at noised points (Stanczuk et al., 2024).

#include "stages/common/site.hpp"
#include "stages/lib/numerics/rank.hpp"
#include "stages/lib/numerics/statistics.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kSamplesPerDimension = 4;
constexpr const char* kTooFew = "it needs more samples than there are dimensions";

void run(Context& context) {
  Site site(context);
  const bool by_gap = context.text("rule") == "gap";
  const int64_t samples =
      by_gap ? kSamplesPerDimension * site.dimension() : context.integer("samples");
  if (samples > context.integer("samples")) {
    write_measurements(
        context, site.level,
        {{"lid_stanczuk", unresolved("it needs 4·D samples, which is over its budget")}});
    return;
  }
  const Tensor scores =
      site.denoiser.noise(site.noised(site.draw_noise(samples)), site.level) / -site.sigma();
  const std::vector<double> values = centred_singular_values(scores);

  const double factor = context.real("factor");
  const int64_t rank =
      by_gap
          ? rank_at_largest_gap(values)
          : count_above(values,
                        factor * median({values.begin() + (std::ssize(values) / 2), values.end()}));
  const Estimate lid =
      Estimate{.value = static_cast<double>(site.dimension() - rank)}
          .provided(has_gap_at(values, rank, factor), "the scores' singular values have no gap")
          .provided(samples > site.dimension(), kTooFew);
  write_measurements(context, site.level, {{"lid_stanczuk", lid}})
      .write("raw/singular_values", values);
}

const Stage stage(
    {
        .name = "stanczuk",
        .summary = "Steps 5 and 6. D less the rank of K centred scores at noised points. It is "
                   "`unresolved` unless K > D and the singular values have a gap at the cut.",
        .inputs = site_inputs(),
        .params = site_params({
            timestep(),
            choice("rule", {"median", "gap"},
                   "The paper counts the singular values above `factor` times the median of their "
                   "lower half. The original method takes K = 4D, and cuts at the largest gap."),
            count("samples", 32, "K, or for `gap` the most that K may be.", 3, 100'000),
            real("factor", 2,
                 "Also the least ratio between successive singular values that is a gap.", 1),
        }),
        .output = "measurements",
        .writes = "`raw/singular_values`.",
        .quantities = {"lid_stanczuk"},
        .cost = {.passes = 1, .times = {"samples"}},
    },
    run);

}  // namespace
}  // namespace dgprobe
