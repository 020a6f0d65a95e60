#include "stages/report/rows.hpp"

#include <fmt/format.h>

#include "stages/report/row_table.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {

ReportRow ReportRow::of(std::string point, const Measurements::Row& row, Json grid) {
  return {.point = std::move(point),
          .t = row.level ? std::optional(row.level->t) : std::nullopt,
          .sigma = row.level ? row.level->ratio() : kNone,
          .quantity = row.quantity,
          .estimate = row.estimate,
          .grid = std::move(grid)};
}

std::string time_text(std::optional<double> t) { return t ? fmt::format("{:.7g}", *t) : ""; }

std::vector<ReportRow> read_rows(const Context& context, bool with_curves) {
  const RowTable table = RowTable::read(context, with_curves);
  return {std::from_range, table.rows()};
}

void write_rows(ArtifactWriter& file, const std::vector<ReportRow>& rows,
                std::string (*grid_text)(const Json&)) {
  RowTable table;
  for (const ReportRow& row : rows) table.add(row);
  table.write(file, grid_text);
}

std::string text_with_error(const Estimate& estimate) {
  const std::string error = rounded_text(estimate.standard_error);
  return marked_text(estimate) + (error.empty() ? "" : " ± " + error);
}

std::string marked_text(const Estimate& estimate) {
  std::string text = rounded_text(estimate.value);
  if (estimate.status == Status::ok) return text;
  if (estimate.status == Status::lower_bound) return "≥" + text;
  return estimate.status == Status::upper_bound ? "≤" + text : text + "?";
}

}  // namespace dgprobe
