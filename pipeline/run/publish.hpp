#pragma once

#include "pipeline/run/run.hpp"

namespace dgprobe::pipeline {

/// Copies the published nodes' files to the output folder, where they differ, and writes costs.csv.
///
/// Returns false if an object turns out to be damaged. It is then deleted, and not published.
bool publish(RunReport& report, Session& session);

}  // namespace dgprobe::pipeline
