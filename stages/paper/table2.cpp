// The paper's Table 2: a row for each class, with the median over its clouds.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "stages/paper/comparison.hpp"
#include "stages/paper/table2_cells.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Selection all{read_rows(context)};
  const bool calibrated = context.boolean("calibrated");
  const std::vector<pipeline::InputItem> clouds = context.inputs("clouds");
  Comparison table(context, "table2", "class");
  for (const pipeline::InputItem& first : clouds) {
    const std::string name = class_of(first.label);
    if (first.label != name + "[0]") continue;
    const ArtifactReader cloud = first.open();
    const auto betti = cloud.read<int64_t>("betti");
    table.add_row(name);
    table.add_text("true_dim", std::to_string(cloud.attribute<int64_t>("true_dim")));
    table.add_text("betti_sum", std::to_string(std::reduce(betti.begin(), betti.end())));

    const Selection rows = all.in_class(name);
    const auto points = static_cast<double>(cloud.shape("x").front());
    auto cells = table2_cells(context, rows, points);
    if (calibrated)
      cells.insert(cells.end(),
                   {{"lid", rows.of("lid").divided_by(points)}, {"betti_0", rows.of("betti_0")}});
    for (const auto& [column, cell] : cells) {
      if (std::ssize(cell.rows) != std::ranges::count_if(clouds, [&](const auto& item) {
            return class_of(item.label) == name;
          }))
        throw InputError(
            fmt::format("Table 2 needs one '{}' for each cloud; `plateau_grid` must hold t = {}, "
                        "and `basin_grid` t = {}",
                        column, context.integer("plateau_t"), context.integer("t")));
      table.add(column, cell);
    }
  }
  table.write(context,
              {.name = context.text("name"),
               .title = calibrated ? "The five shapes, by the calibrated recipe."
                                   : "Table 2. The five shapes.",
               .caption = fmt::format("Medians over each class's clouds, at t = {} and for the "
                                      "plateau t = {}, with dimensions for each 3-D point.",
                                      context.integer("t"), context.integer("plateau_t"))});
}

const Stage stage(
    {
        .name = "table2",
        .summary = "The paper's Table 2, with the median over each class's clouds.",
        .inputs = {{.name = "clouds", .accepts = "shapes"}, rows_input()},
        .params = table2_timesteps({published_param(),
                                    flag("calibrated", "Add the columns `lid` and `betti_0`."),
                                    text_param("name", "table2", "The files' name.")}),
        .output = "files",
        .writes = "`table2.csv`, `.md` and `.tex`, and `table2_details.csv` with each cell's "
                  "range, status and published value.",
    },
    run);

}  // namespace
}  // namespace dgprobe
