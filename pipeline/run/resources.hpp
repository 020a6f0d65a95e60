#pragma once

#include <vector>

#include "pipeline/run/preflight.hpp"

namespace dgprobe::pipeline {

/// Sets each node's threads, batch and memory from its `needs`, and refuses one that cannot fit.
///
/// These follow from the graph and the options alone, and not from what is cached or running, so
/// that the same command rounds the same way.
void grant_resources(const Graph& graph, std::vector<Forecast>& forecasts,
                     const RunOptions& options);

}  // namespace dgprobe::pipeline
