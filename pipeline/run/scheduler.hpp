#pragma once

#include <vector>

#include "pipeline/run/preflight.hpp"
#include "pipeline/run/recorder.hpp"
#include "pipeline/run/result.hpp"

namespace dgprobe::pipeline {

/// Brings every node up to date, and returns their results in the graph's order.
///
/// A node's keys are made only once its inputs have their output. That is the early cut-off: an
/// input that ran again to the same content leaves them unchanged. A failure stops only the nodes
/// that depend on it. A dry run has no recorder.
std::vector<NodeResult> schedule(const Graph& graph, const std::vector<Forecast>& forecasts,
                                 Session& session, Recorder* recorder);

}  // namespace dgprobe::pipeline
