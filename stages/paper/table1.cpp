// The paper's Table 1: one DDIM step, inverted under more and more guidance.

#include <fmt/format.h>

#include "stages/paper/comparison.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Selection all{read_rows(context)};
  if (all.along("guidance").empty()) throw InputError("Table 1 needs rows with a `guidance` axis");
  Comparison table(context, "table1", "w");
  for (const double w : all.along("guidance")) {
    table.add_row(exact_text(w));
    for (const char* quantity :
         {"rho", "picard_iters", "picard_predicted", "r0", "alpha_hat", "certified"})
      table.add(quantity, all.where("guidance", w).of(quantity));
  }
  table.write(context,
              {.name = "table1",
               .title = "Table 1. Inversion under guidance.",
               .caption = fmt::format(
                   "One DDIM step at t = {} on a noised {}, with the network scaled by 1 + w.",
                   all.rows.front().t.value_or(0), spaced(all.classes().front()))});
}

const Stage stage(
    {
        .name = "table1",
        .summary = "The paper's Table 1, with a row for each value of the nodes' `guidance` axis.",
        .inputs = {rows_input()},
        .params = {published_param()},
        .output = "files",
        .writes = "`table1.csv`, `.md` and `.tex`, and `table1_details.csv`.",
    },
    run);

}  // namespace
}  // namespace dgprobe
