// Steps 5 and 6: the singular values of K centred noised points that exceed a share of the largest.

#include "stages/common/site.hpp"
#include "stages/lib/numerics/rank.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  Site site(context);
  const std::vector<double> values =
      centred_singular_values(site.noised(site.draw_noise(context.integer("samples"))));
  const int64_t rank = count_above(values, context.real("threshold") * values.front());
  write_measurements(
      context, site.t,
      {{"lid_pca", {.value = static_cast<double>(rank), .status = Status::unresolved}}})
      .write("raw/singular_values", values);
}

const Stage stage(
    {
        .name = "local_pca",
        .summary = "Steps 5 and 6. The rank of K centred noised points. That is the rank of the "
                   "added noise, "
                   "K − 1 for any data, so it is always `unresolved`.",
        .inputs = site_inputs(),
        .params = site_params({
            timestep(),
            count("samples", 24, "K.", 2, 100'000),
            real("threshold", 0.1,
                 "The share of the largest singular value that another must exceed.", 0, 1),
        }),
        .output = "measurements",
        .writes = "`raw/singular_values`.",
        .quantities = {"lid_pca"},
    },
    run);

}  // namespace
}  // namespace dgprobe
