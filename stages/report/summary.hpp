#pragma once

#include <span>
#include <string>
#include <vector>

#include "stages/report/row_table.hpp"

namespace dgprobe {

using PointRows = std::span<const ReportRow>;

std::string title_of(const ReportRow& row);
/// A sentence each on dimension, surprise, inversion and topology, where they were measured.
std::vector<std::string> findings_in_words(PointRows rows);

/// What holds over all the points.
std::vector<std::string> overall_findings(const RowTable& all);

/// The first few points' measurements, side by side, for a terminal.
std::string tabulate(const RowTable& all);

/// What a reader most wants to know in plain words, with or without the first few points.
std::string describe(const RowTable& all, bool names_points);

}  // namespace dgprobe
