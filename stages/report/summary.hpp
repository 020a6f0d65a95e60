#pragma once

#include <string>
#include <vector>

#include "stages/report/rows.hpp"

namespace dgprobe {

/// The first few points' measurements, for a terminal.
std::string summarise(const std::vector<ReportRow>& rows);

}  // namespace dgprobe
