// What a run says of itself, beside its results. It comes from the store's records, so a repeat
// says the same.
#pragma once

#include <set>
#include <string>

#include "pipeline/run/run.hpp"

namespace dgprobe::pipeline {

/// Each downloaded model, as "name@commit".
std::set<std::string> origins(const Graph& graph);

/// The costs, and the provenance: versions, input files, code digests and parameters.
std::string details_as_html(const RunReport& report, const Session& session);

}  // namespace dgprobe::pipeline
