#pragma once

#include "pipeline/run/run.hpp"

namespace dgprobe::pipeline {

/// Copies the published nodes' files to the output folder, where they differ, and writes costs.csv.
/// output_folder.hpp has what becomes of the files that were there.
///
/// Returns false if an object turns out to be damaged. It is then deleted, and not published.
bool publish(RunReport& report, Session& session);

/// If the output folder has no ledgers, as that of version 0.2 has not, makes them from what the
/// store's records say that runs wrote there.
void restore_ledgers(Session& session);

}  // namespace dgprobe::pipeline
