// How far Table 2 moves with the seed.

#include <fmt/format.h>

#include <algorithm>

#include "stages/paper/comparison.hpp"
#include "stages/paper/findings.hpp"
#include "stages/paper/table2_cells.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const std::vector<Findings> seeds = Findings::read_all(context, "seeds");
  if (seeds.empty()) throw InputError("'seeds' names no node");
  TextTable exact{{"class", "quantity", "min", "median", "max", "status"}};
  TextTable shown{{"class"}};
  for (const std::string& name : seeds.front().all.classes()) {
    std::vector<std::pair<std::string, Selection>> medians;
    for (const Findings& seed : seeds) {
      const auto cells =
          table2_cells(context, seed.all.without("guidance").in_class(name), seed.dimension / 3);
      medians.resize(cells.size());
      for (size_t i = 0; i < cells.size(); ++i) {
        medians[i].first = cells[i].first;
        medians[i].second.rows.push_back({.point = name,
                                          .t = {},
                                          .quantity = {},
                                          .estimate = cells[i].second.median(),
                                          .grid = {}});
      }
    }
    shown.push_back({name});
    for (const auto& [column, cell] : medians) {
      if (shown.size() == 2) shown.front().push_back(column);
      const auto [least, most] = std::ranges::minmax(cell.values());
      const Estimate median = cell.median();
      exact.push_back({name, column, exact_text(least), exact_text(median.value), exact_text(most),
                       std::string(name_of(median.status))});
      shown.back().push_back((least == most ? "" : rounded_text(least) + " to ") +
                             marked_text(median.increasing(most)));
    }
  }
  write_table(
      context,
      {.name = "table2_spread",
       .title = "Table 2 over seeds.",
       .caption = fmt::format("The range of each cell over {} seeds, each with its own clouds and "
                              "training. ≥ marks a lower bound, and ? what is unresolved.",
                              seeds.size())},
      exact, shown);
}

const Stage stage(
    {
        .name = "table2_spread",
        .summary = "The range of each cell of Table 2 over several seeds.",
        .inputs = {findings_input("seeds")},
        .params = table2_timesteps({}),
        .output = "files",
        .writes = "`table2_spread.csv`, `.md` and `.tex`.",
    },
    run);

}  // namespace
}  // namespace dgprobe
