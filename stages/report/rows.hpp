#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stages/common/declare.hpp"
#include "stages/common/measurements.hpp"

namespace dgprobe {

/// One measurement of one point.
struct ReportRow {
  std::string point;
  std::optional<double> t;  ///< The time that the network is told.
  double sigma = kNone;     ///< σ/a.
  std::string quantity;
  Estimate estimate;
  Json grid;           ///< The node's grid point, without `t`.
  int64_t passes = 0;  ///< Those of the task that it came from.

  static ReportRow of(std::string point, const Measurements::Row& row, Json grid);
};

/// Empty for none.
std::string time_text(std::optional<double> t);

inline Input rows_input() {
  return {.name = "rows", .accepts = "measurements", .many = true, .sees_left_out = true};
}

/// The measurements of the node's `rows` input, as row_table.hpp orders them.
std::vector<ReportRow> read_rows(const Context& context, bool with_curves = true);

/// As `measurements`, with the columns `point` and `grid` too.
void write_rows(ArtifactWriter& file, const std::vector<ReportRow>& rows,
                std::string (*grid_text)(const Json&));

/// A rounded value with its status: "≥12", "≤0.3", and "7?" or "?" if it is unresolved.
std::string marked_text(const Estimate& estimate);

/// The same, with "± 0.4" if it has a standard error.
std::string text_with_error(const Estimate& estimate);

}  // namespace dgprobe
