#pragma once

#include <vector>

#include "pipeline/run/result.hpp"
#include "pipeline/run/session.hpp"

namespace dgprobe::pipeline {

struct RunReport {
  Graph graph;
  std::vector<NodeResult> results;
  std::vector<fs::path> published;

  [[nodiscard]] size_t count(State state) const;
};

/// Checks the inputs, brings the graph up to date, and copies published nodes to `options.out`.
/// Every worker has ended when it returns.
RunReport run_graph(Graph graph, const Manifest& manifest, const RunOptions& options);

}  // namespace dgprobe::pipeline
