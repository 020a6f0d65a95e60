#pragma once

#include <string>

#include "pipeline/run/run.hpp"

namespace dgprobe::pipeline {

/// A CSV table of what each entry of the experiment cost when it was computed, in this run or an
/// earlier one.
std::string cost_table(const RunReport& report);

}  // namespace dgprobe::pipeline
