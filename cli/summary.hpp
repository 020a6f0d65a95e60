#pragma once

#include "pipeline/run/run.hpp"

namespace dgprobe::pipeline {

/// The object that `--json` prints.
Json to_json_summary(const RunReport& report);

/// Results go to standard output, unless `json` takes it, and all else to standard error.
void print_summary(const RunReport& report, const RunOptions& options, double seconds, bool json);

}  // namespace dgprobe::pipeline
