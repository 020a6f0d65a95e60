#include <fmt/format.h>

#include "stages/report/selection.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Selection all{read_rows(context)};
  const std::string axis = context.text("axis");
  const std::vector<std::string> quantities = context.param("quantities");
  Figure figure{
      .name = context.text("name"),
      .title = fmt::format("{} The model is {}.", context.text("title"), context.text("model")),
      .caption = "With several points, these are medians.",
      .columns = std::clamp<size_t>(quantities.size(), 1, 3)};
  TextTable table{{axis, "quantity", "median", "status"}};
  for (const std::string& quantity : quantities) {
    const Selection rows = all.of(quantity);
    if (rows.along(axis).empty())
      throw InputError(fmt::format("no row has '{}' along the axis '{}'", quantity, axis));
    for (const double x : rows.along(axis)) {
      const Estimate median = rows.where(axis, x).median();
      table.push_back(
          {exact_text(x), quantity, exact_text(median.value), std::string(name_of(median.status))});
    }
    figure.panels.push_back({.x = {.label = spaced(axis), .log = true},
                             .y = {.label = spaced(quantity), .log = true},
                             .series = {rows.curve(axis, "", 0)}});
  }
  pipeline::write_file(context.output_file(figure.name + ".csv"), to_csv(table));
  publish_figure(context, figure);
}

const Stage stage(
    {
        .name = "ablation",
        .summary = "Plots and tabulates some quantities along one axis of the nodes' grids.",
        .inputs = {rows_input()},
        .params =
            {text_param("axis", "t", "A numeric axis."),
             {.name = "quantities", .type = Type::text, .doc = "One for each panel.", .list = true},
             text_param("name", "ablation", "The files' name."),
             text_param("title", "Ablation.", "What the caption starts with."),
             text_param("model", "not named", "What the caption calls the model.")},
        .output = "files",
        .writes = "a `.csv`, and a figure.",
    },
    run);

}  // namespace
}  // namespace dgprobe
