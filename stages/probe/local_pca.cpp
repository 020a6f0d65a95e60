// Steps 5 and 6: the singular values of K centred noised points that exceed a share of the largest.

#include "stages/common/projection.hpp"
#include "stages/common/site.hpp"
#include "stages/lib/numerics/rank.hpp"

namespace dgprobe {
namespace {

constexpr double kGapRatio = 2;

void run(Context& context) {
  Site site(context);
  const bool project = context.boolean("project");
  const Tensor noised = site.noised(site.draw_noise(context.integer("samples")));
  const auto projection =
      project ? std::optional(Projection(site.denoiser, noised, site.level)) : std::nullopt;
  const std::vector<double> values = centred_singular_values(projection ? projection->x : noised);
  const int64_t rank = count_above(values, context.real("threshold") * values.front());

  Estimate lid{.value = static_cast<double>(rank)};
  if (rank == std::ssize(values)) {
    lid = lid.provided(rank == site.dimension(), "it reached the rank of its samples",
                       Status::lower_bound);
  } else {
    lid = lid.provided(has_gap_at(values, rank, kGapRatio),
                       "the samples' singular values have no gap at the threshold");
  }
  lid = projection ? projection->backing(lid)
                   : lid.provided(false, "it measures the added noise, and not the data");
  write_measurements(context, site.level, {{"lid_pca", lid}}).write("raw/singular_values", values);
}

const Stage stage(
    {
        .name = "local_pca",
        .summary = "Steps 5 and 6. The rank of K centred noised points. As the paper has it, that "
                   "is the rank of the added noise, K − 1 for any data, and so `unresolved`. With "
                   "`project` it is a lower bound at K − 1, and below that it is `unresolved` "
                   "unless the singular values halve at the cut.",
        .inputs = site_inputs(),
        .params = site_params({
            timestep(),
            count("samples", 24, "K.", 2, 100'000),
            real("threshold", 0.1,
                 "The share of the largest singular value that another must exceed.", 0, 1),
            flag("project", "Take the points' Tweedie projections."),
        }),
        .output = "measurements",
        .writes = "`raw/singular_values`.",
        .quantities = {"lid_pca"},
        .cost = {.passes = 1, .times = {"samples"}},
    },
    run);

}  // namespace
}  // namespace dgprobe
