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

/// How many of the node's tasks can run at once.
int workers_for(const Forecast& node, const RunOptions& options);

struct Batching {
  size_t tasks = 0;  ///< Those that a worker is sent together,
  size_t group = 1;  ///< and those of them that the stage is given at once.
};

/// For a node that has so many `tasks` to compute. It leaves no core without work.
Batching batching_of(const Declaration& stage, const Forecast& node, size_t tasks,
                     const RunOptions& options);

}  // namespace dgprobe::pipeline
