// The paper's Table 4: the result that each output rests on, and here also the stage behind it.

#include "stages/paper/comparison.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  // The stage, and the quantity in its report.
  std::map<std::string, std::pair<std::string, std::string>> sources{
      {"rho", {"rho", "rho"}},
      {"picard_iters", {"picard", "picard_iters"}},
      {"certified", {"alpha", "certified"}},
      {"kappa_three_phases", {"kappa", "kappa"}},
      {"kappa_peak", {"cheeger", "cheeger"}},
      {"lid_flipd", {"flipd", "lid_flipd"}},
      {"lid_stanczuk", {"stanczuk", "lid_stanczuk"}},
      {"lid_yeats", {"yeats", "lid_yeats"}},
      {"plateau", {"plateau", "plateau"}},
      {"basins", {"basins", "basins"}},
      {"lojasiewicz", {"lojasiewicz", "lojasiewicz"}},
      {"persistence_band", {"persistence", "band"}},
  };
  TextTable table{{"output", "rests_on", "stage", "quantity"}};
  for (const auto& [output, result] : read_published(context, "table4"))
    table.push_back({output, result.front(), sources[output].first, sources[output].second});
  write_table(
      context,
      {.name = "table4",
       .title = "Table 4. What each output rests on.",
       .caption =
           "The results are those that the paper names. The stage and the quantity are dgprobe's."},
      table, table);
  context.print(to_columns(table));
}

const Stage stage(
    {
        .name = "table4",
        .summary = "The paper's Table 4, with the stage that computes each output.",
        .params = {published_param()},
        .output = "files",
        .writes = "`table4.csv`, `.md` and `.tex`.",
    },
    run);

}  // namespace
}  // namespace dgprobe
