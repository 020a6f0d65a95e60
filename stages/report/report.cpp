// Step 13: every measurement in one table, and all the raw data in one file.

#include <fmt/format.h>

#include <set>

#include "stages/report/input_notes.hpp"
#include "stages/report/probe_page.hpp"
#include "stages/report/summary.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

void copy_raw_data(ArtifactWriter& file, const Context& context) {
  context.for_each_input("rows", [&](const pipeline::InputItem& item) {
    const ArtifactReader source = item.open();
    if (!source.has("raw")) return;
    Json grid = item.grid;
    if (source.has_attribute("t")) grid["t"] = source.attribute<int64_t>("t");
    std::string group =
        fmt::format("points/{}/{}", pipeline::path_component(item.label), item.stage);
    if (!grid.empty()) group += "/" + pipeline::path_component(pipeline::to_coordinates(grid));

    file.copy(source, "raw", group);
  });
}

void run(Context& context) {
  std::set<std::string> wanted = context.param("quantities");
  if (wanted.contains("lid")) wanted.insert("lid_count");  // its curve
  if (wanted.contains("sampler_converges")) wanted.insert({"sampler_iters", "sampler_rho"});
  RowTable table = RowTable::read(context, /*with_curves=*/true, wanted);
  table.check_distinct();

  const TextTable notes = input_notes(context);
  const DataSet data(context, table);
  // A data set's first few points would only push its distribution off the screen.
  const std::string print = context.text("print");
  const bool names_points = print == "table" || data.scores().empty();
  if (print != "nothing") context.print(data.in_words());
  if (print == "table" || (names_points && !wanted.empty())) context.print(tabulate(table));
  if (print != "nothing")
    context.print(describe(table, names_points) + input_notes_in_words(notes));
  const auto csv = context.output_file("report.csv");
  if (context.has_input("points"))
    pipeline::write_file(context.output_file("inputs.csv"), to_csv(notes));
  if (!data.groups().empty())
    pipeline::write_file(context.output_file("groups.csv"),
                         to_csv(data.group_table(/*exact=*/true)));
  ArtifactWriter file(context.output_file("report.h5"));
  if (context.boolean("page")) write_probe_page(context, table, data, notes);

  for (const auto& [name, reason] : context.left_out())
    table.add({.point = name,
               .t = {},
               .quantity = "input",
               .estimate = {.status = Status::failed, .note = "it " + reason},
               .grid = Json::object()});
  table.write_csv(csv);
  table.write(file, pipeline::to_coordinates);
  copy_raw_data(file, context);
  file.close();
}

const Stage stage(
    {
        .name = "report",
        .summary = "Step 13. Gathers measurements and their raw data.",
        .inputs = {rows_input(),
                   {.name = "points",
                    .accepts = "points",
                    .many = true,
                    .optional = true,
                    .sees_left_out = true}},
        .params =
            {
                {.name = "quantities",
                 .type = Type::text,
                 .fallback = Json::array(),
                 .doc = "Keep only these rows; all if empty.",
                 .list = true},
                {.name = "page",
                 .type = Type::boolean,
                 .fallback = true,
                 .doc = "Write `report.html` and its figures. It shows `points` that are images."},
                text_param("model_name", "", "For the page's title."),
                choice("print", {"words", "table", "nothing"},
                       "How to show the first few points. A table has the words too."),
            },
        .output = "files",
        .writes = "`report.csv`, `report.h5` and `report.html`, the figures `curves` and "
                  "`distribution`, `groups.csv` if the points are in groups, and `inputs.csv` with "
                  "the inputs that were resized or left out.",
    },
    run);

}  // namespace
}  // namespace dgprobe
