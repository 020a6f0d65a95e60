// The commands that read a store's history. Each returns its text.
#pragma once

#include <string>
#include <vector>

#include "pipeline/run/session.hpp"
#include "pipeline/store/run_record.hpp"

namespace dgprobe::pipeline {

/// Each node's state and reasons.
std::string explanation(const std::vector<NodeRecord>& nodes, bool json);

/// The run with this id or start of one, or the latest of this experiment file or output folder.
/// With no name, the latest of all.
RunRecord find_run(const Store& store, const std::string& name);

std::string run_list(const Store& store);

/// The content and lineage of a node, or of the node behind a digest or a published file.
std::string show(const std::string& what, const std::string& run, Session& session);

/// With one name, that run against the one before it of the same experiment.
std::string diff(const std::vector<std::string>& runs, Session& session);

}  // namespace dgprobe::pipeline
