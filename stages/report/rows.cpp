#include "stages/report/rows.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "stages/report/text_table.hpp"

namespace dgprobe {

std::vector<ReportRow> read_rows(const Context& context) {
  std::vector<ReportRow> rows;
  std::map<std::string, size_t> position;
  for (const auto& item : context.inputs("rows")) {
    position.emplace(item.label, position.size());
    Json grid = item.grid;
    grid.erase("t");
    const Measurements measurements = Measurements::read(item);
    for (const auto& [quantity, estimate] : measurements.rows) {
      rows.push_back({.point = item.label,
                      .t = measurements.t,
                      .quantity = quantity,
                      .estimate = estimate,
                      .grid = grid});
    }
  }
  std::ranges::stable_sort(rows, {}, [&](const ReportRow& row) {
    return std::tie(position.at(row.point), row.quantity, row.t);
  });
  return rows;
}

std::string marked_text(const Estimate& estimate) {
  std::string text = rounded_text(estimate.value);
  if (estimate.status == Status::ok) return text;
  if (estimate.status == Status::lower_bound) return "≥" + text;
  return estimate.status == Status::upper_bound ? "≤" + text : text + "?";
}

}  // namespace dgprobe
