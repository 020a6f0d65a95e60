#include "stages/report/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

constexpr size_t kMostPoints = 5;

std::string cell(const Estimate& estimate) {
  const std::string error = rounded_text(estimate.standard_error);
  return marked_text(estimate) + (error.empty() ? "" : " ± " + error);
}

}  // namespace

std::string summarise(const std::vector<ReportRow>& rows) {
  std::vector<std::string> header{"quantity", "t"};
  const size_t labels = header.size();
  std::map<std::pair<std::string, std::optional<int64_t>>, std::vector<std::string>> lines;
  size_t points = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const ReportRow& row = rows[i];
    if ((i == 0 || row.point != rows[i - 1].point) && ++points <= kMostPoints)
      header.push_back(row.point);
    if (points > kMostPoints) continue;
    const std::string grid = pipeline::to_coordinates(row.grid);
    const std::string name = grid.empty() ? row.quantity : row.quantity + "[" + grid + "]";
    std::vector<std::string>& line = lines[{name, row.t}];
    if (line.empty()) line = {name, row.t ? std::to_string(*row.t) : ""};
    line.resize(labels + points);
    line.back() = cell(row.estimate);
  }

  TextTable table{header};
  for (const auto& [key, line] : lines) table.push_back(line);
  std::string text = to_columns(table);
  if (points > kMostPoints)
    text += fmt::format("{} more points are in report.csv.\n", points - kMostPoints);
  return text +
         "± is a standard error. ≥ and ≤ mark bounds, and ? what the method could not resolve.\n";
}

}  // namespace dgprobe
