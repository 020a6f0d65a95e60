#include "stages/report/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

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
  std::vector<ReportRow> rows;
  std::vector<ReportRow> curves;
  std::map<std::string, size_t> position;
  for (const auto& item : context.inputs("rows")) {
    position.emplace(item.label, position.size());
    Json grid = item.grid;
    grid.erase("t");
    const Measurements measurements = Measurements::read(item);
    for (const Measurements::Row& row : measurements.rows) {
      ReportRow full = ReportRow::of(item.label, row, grid);
      full.passes = measurements.passes;
      const bool on_curve = row.level && !measurements.level && &row != &measurements.rows.front();
      if (!on_curve || with_curves) (on_curve ? curves : rows).push_back(full);
    }
  }
  // A curve that a stage passed through gives way to a node that was asked for the same timestep.
  const auto place = [&](const ReportRow& row) {
    return std::tie(position.at(row.point), row.quantity, row.t, row.grid);
  };
  std::ranges::stable_sort(rows, {}, place);
  std::erase_if(curves, [&](const ReportRow& row) {
    return std::ranges::binary_search(rows, place(row), {}, place);
  });
  rows.append_range(curves);
  std::ranges::stable_sort(rows, {}, place);
  return rows;
}

void write_rows(ArtifactWriter& file, const std::vector<ReportRow>& rows,
                std::string (*grid_text)(const Json&)) {
  std::vector<Measurements::Row> columns;
  std::vector<std::string> points;
  std::vector<std::string> grids;
  for (const ReportRow& row : rows) {
    columns.emplace_back(
        row.quantity, row.estimate,
        row.t ? std::optional(NoiseLevel{.t = *row.t, .sigma = row.sigma}) : std::nullopt);
    points.push_back(row.point);
    grids.push_back(grid_text(row.grid));
  }
  write_columns(file, columns);
  file.write("measurements/point", points);
  file.write("measurements/grid", grids);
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
