#pragma once

#include "pipeline/core/text.hpp"
#include "pipeline/run/run.hpp"

namespace dgprobe::pipeline {

/// What each entry of the experiment cost when it was computed, in this run or an earlier one.
TextTable costs(const RunReport& report);
std::string costs_as_csv(const RunReport& report);

}  // namespace dgprobe::pipeline
