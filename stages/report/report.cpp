// Step 13: every measurement in one table, and all the raw data in one file.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "stages/report/input_notes.hpp"
#include "stages/report/probe_page.hpp"
#include "stages/report/rows.hpp"
#include "stages/report/summary.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

TextTable to_table(const std::vector<ReportRow>& rows) {
  std::set<std::string> axes;
  for (const ReportRow& row : rows) {
    for (const auto& [axis, value] : row.grid.items()) axes.insert(axis);
  }
  TextTable table{{"point", "t", "quantity", "value", "stderr", "status"}};
  table.front().insert(table.front().end(), axes.begin(), axes.end());
  table.front().emplace_back("sigma");
  for (const ReportRow& row : rows) {
    table.push_back({row.point, time_text(row.t), row.quantity, exact_text(row.estimate.value),
                     exact_text(row.estimate.standard_error),
                     std::string(name_of(row.estimate.status))});
    for (const std::string& axis : axes)
      table.back().push_back(pipeline::to_plain(row.grid.value(axis, Json(""))));
    table.back().push_back(exact_text(row.sigma));
  }
  return table;
}

void copy_raw_data(ArtifactWriter& file, const Context& context) {
  for (const auto& item : context.inputs("rows")) {
    const ArtifactReader source = item.open();
    if (!source.has("raw")) continue;
    Json grid = item.grid;
    if (source.has_attribute("t")) grid["t"] = source.attribute<int64_t>("t");
    std::string group =
        fmt::format("points/{}/{}", pipeline::path_component(item.label), item.stage);
    if (!grid.empty()) group += "/" + pipeline::path_component(pipeline::to_coordinates(grid));

    file.copy(source, "raw", group);
  }
}

void check_distinct(const std::vector<ReportRow>& rows) {
  const auto twice = std::ranges::adjacent_find(rows, {}, [](const ReportRow& row) {
    return std::tie(row.point, row.quantity, row.t, row.grid);
  });
  if (twice == rows.end()) return;
  throw InputError(
      fmt::format("two nodes give '{}' for {}, and their rows could not be told apart; make their "
                  "difference a grid axis, or give each its own report",
                  twice->quantity, twice->point));
}

void run(Context& context) {
  std::vector<ReportRow> rows = read_rows(context);
  check_distinct(rows);
  if (std::set<std::string> wanted = context.param("quantities"); !wanted.empty()) {
    if (wanted.contains("lid")) wanted.insert("lid_count");  // its curve
    if (wanted.contains("sampler_converges")) wanted.insert({"sampler_iters", "sampler_rho"});
    std::erase_if(rows, [&](const ReportRow& row) { return !wanted.contains(row.quantity); });
  }
  std::vector<ReportRow> listed = rows;
  for (const auto& [name, reason] : context.left_out())
    listed.push_back({.point = name,
                      .t = {},
                      .quantity = "input",
                      .estimate = {.status = Status::failed, .note = "it " + reason},
                      .grid = Json::object()});
  pipeline::write_file(context.output_file("report.csv"), to_csv(to_table(listed)));
  const TextTable notes = input_notes(context);
  if (!context.inputs("points").empty())
    pipeline::write_file(context.output_file("inputs.csv"), to_csv(notes));

  ArtifactWriter file(context.output_file("report.h5"));
  write_rows(file, listed, pipeline::to_coordinates);
  copy_raw_data(file, context);
  file.close();
  if (context.boolean("page")) write_probe_page(context, {rows}, notes);
  if (context.text("print") == "table" || !context.param("quantities").empty())
    context.print(tabulate(rows));
  if (context.text("print") != "nothing")
    context.print(describe(rows) + input_notes_in_words(notes));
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
                choice("print", {"words", "table", "nothing"},
                       "How to show the first few points. A table has the words too."),
            },
        .output = "files",
        .writes = "`report.csv`, `report.h5` and `report.html`, the figures `curves` and "
                  "`distribution`, and `inputs.csv` with the inputs that were resized or left out.",
    },
    run);

}  // namespace
}  // namespace dgprobe
