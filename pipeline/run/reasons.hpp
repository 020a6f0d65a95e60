// Why a node runs: how it differs from the nearest node of an earlier run.
#pragma once

#include "pipeline/run/run.hpp"
#include "pipeline/store/run_record.hpp"

namespace dgprobe::pipeline {

/// As a run's header has it.
std::string experiment_name(const Session& session);

/// Field by field, as in "t: 30 → 50" and "code of kappa changed".
std::vector<std::string> setting_changes(const NodeRecord& before, const NodeRecord& after);

/// The nodes of a run or a dry run, each with its reasons. A cached one has those for which it last
/// ran.
std::vector<NodeRecord> explained_nodes(const RunReport& report, const Session& session,
                                        const std::string& now);

}  // namespace dgprobe::pipeline
