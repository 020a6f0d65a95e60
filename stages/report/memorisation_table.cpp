// Scores low dimension as a sign that an image was repeated in the training data.

#include <fmt/format.h>

#include "stages/lib/numerics/order_statistics.hpp"
#include "stages/lib/numerics/statistics.hpp"
#include "stages/report/row_table.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const RowTable rows = RowTable::read(context);
  TextTable table{
      {"quantity", "sigma", "median if repeated", "median of others", "AUROC", "stderr"}};
  const auto add = [&](const char* quantity, const std::string& sigma, const Selection& found) {
    std::vector<double> repeated;
    std::vector<double> others;
    for (const ReportRow& row : found.rows)
      (class_of(row.point) == context.text("repeated") ? repeated : others)
          .push_back(row.estimate.value);
    if (repeated.empty() || others.empty())
      throw InputError("some of the points, but not all, must be from the file `repeated`");
    const Estimate score = auroc(others, repeated);
    table.push_back({quantity, sigma, rounded_text(median(repeated)), rounded_text(median(others)),
                     fmt::format("{:.3f}", score.value),
                     fmt::format("{:.3f}", score.standard_error)});
  };
  add("lid", "", rows.of("lid"));
  for (const double t : rows.times("lid_count")) {
    const Selection counts = rows.of("lid_count", t);
    add("lid_count", rounded_text(counts.rows.front().sigma), counts);
  }
  pipeline::write_file(context.output_file("memorisation.csv"), to_csv(table));
  context.print(to_columns(table));
}

const Stage stage(
    {
        .name = "memorisation_table",
        .summary =
            "The AUROC with which a low `lid`, or a low `lid_count` at each level, finds the "
            "images that were repeated in training.",
        .inputs = {rows_input()},
        .params = {text_param("repeated", "", "The name of the file that holds those images.")},
        .output = "files",
        .writes = "`memorisation.csv`.",
    },
    run);

}  // namespace
}  // namespace dgprobe
