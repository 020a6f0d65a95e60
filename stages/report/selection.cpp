#include "stages/report/selection.hpp"

#include <algorithm>
#include <set>

#include "pipeline/core/text.hpp"
#include "stages/lib/numerics/statistics.hpp"

namespace dgprobe {
namespace {

/// NaN if the row has no number there.
double position(const ReportRow& row, const std::string& axis) {
  if (axis == "t") return row.t.value_or(kNone);
  if (axis == "sigma") return row.sigma;
  const Json value = row.grid.value(axis, Json());
  return value.is_number() ? value.get<double>() : kNone;
}

template <class Keep>
Selection filtered(const std::vector<ReportRow>& rows, const Keep& keep) {
  Selection kept;
  std::ranges::copy_if(rows, std::back_inserter(kept.rows), keep);
  return kept;
}

}  // namespace

Selection Selection::of(std::string_view quantity) const {
  return filtered(rows, [&](const ReportRow& row) { return row.quantity == quantity; });
}

Selection Selection::where(const std::string& axis, double value) const {
  return filtered(rows, [&](const ReportRow& row) { return position(row, axis) == value; });
}

Selection Selection::without(const std::string& axis) const {
  return filtered(rows, [&](const ReportRow& row) { return !row.grid.contains(axis); });
}

Selection Selection::in_class(const std::string& name) const {
  return filtered(rows, [&](const ReportRow& row) { return class_of(row.point) == name; });
}

Selection Selection::divided_by(double divisor) const {
  Selection scaled = *this;
  for (ReportRow& row : scaled.rows) {
    row.estimate.value /= divisor;
    row.estimate.standard_error /= divisor;
  }
  return scaled;
}

std::vector<double> Selection::along(const std::string& axis) const {
  std::set<double> distinct;
  for (const ReportRow& row : rows) {
    if (std::isfinite(position(row, axis))) distinct.insert(position(row, axis));
  }
  return {distinct.begin(), distinct.end()};
}

std::vector<std::string> Selection::classes() const {
  std::vector<std::string> names;
  for (const ReportRow& row : rows) {
    if (!std::ranges::contains(names, class_of(row.point))) names.push_back(class_of(row.point));
  }
  return names;
}

std::vector<double> Selection::values() const {
  std::vector<double> all;
  all.reserve(rows.size());
  for (const ReportRow& row : rows) all.push_back(row.estimate.value);
  return all;
}

Estimate Selection::median() const {
  if (rows.size() == 1) return rows.front().estimate;
  const std::vector<double> all = values();
  if (all.empty() || std::ranges::any_of(all, [](double value) { return std::isnan(value); }))
    return unresolved("it has no value");
  Estimate middle{.value = dgprobe::median(all)};
  for (const ReportRow& row : rows) middle = combined(middle, row.estimate, middle.value);
  return middle;
}

Series Selection::curve(const std::string& axis, std::string label, int style) const {
  Series series{.label = std::move(label), .style = style};
  for (const double x : along(axis)) {
    const Estimate y = where(axis, x).median();
    series.rows.push_back({x, y.value, is_measured(y)});
  }
  return series;
}

std::string spaced(const std::string& name) {
  return pipeline::replaced(
      name, {{"_", " "}, {"^", "ˆ"}, {"@", "＠"}, {"&", "＆"}, {"~", "∼"}, {"{", "❴"}, {"}", "❵"}});
}

}  // namespace dgprobe
