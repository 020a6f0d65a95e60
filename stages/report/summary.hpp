#pragma once

#include <span>
#include <string>
#include <vector>

#include "stages/report/rows.hpp"

namespace dgprobe {

using PointRows = std::span<const ReportRow>;

/// Reorders the rows, and cuts them into those of each point at each grid point.
std::vector<PointRows> by_point(std::vector<ReportRow>& rows);
std::string title_of(const ReportRow& row);
/// A sentence each on dimension, inversion and topology, where they were measured.
std::vector<std::string> findings_in_words(PointRows rows);

/// What holds over all the points.
std::vector<std::string> overall_findings(const std::vector<ReportRow>& rows);

/// The first few points' measurements, side by side, for a terminal.
std::string tabulate(const std::vector<ReportRow>& rows);

/// What a reader most wants to know of the first few points, in plain words.
std::string describe(std::vector<ReportRow> rows);

}  // namespace dgprobe
