#pragma once

#include <string>
#include <vector>

#include "stages/report/rows.hpp"

namespace dgprobe {

/// The first few points' measurements, side by side, for a terminal.
std::string tabulate(const std::vector<ReportRow>& rows);

/// What a reader most wants to know of the first few points, in plain words.
std::string describe(std::vector<ReportRow> rows);

}  // namespace dgprobe
