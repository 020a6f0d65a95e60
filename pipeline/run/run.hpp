#pragma once

#include <vector>

#include "pipeline/run/estimate.hpp"
#include "pipeline/run/output_folder.hpp"
#include "pipeline/run/result.hpp"
#include "pipeline/run/session.hpp"

namespace dgprobe::pipeline {

struct RunReport {
  Graph graph;
  std::vector<NodeResult> results;
  std::vector<fs::path> published;
  Clearance clearance{};
  Outlook outlook{};  ///< Of a dry run.

  [[nodiscard]] size_t count(State state) const;
  /// Why nodes went on without some inputs, by their names.
  [[nodiscard]] std::map<std::string, std::string> left_out() const;
};

/// Checks the inputs, brings the graph up to date, and copies published nodes to the output folder.
/// Nothing is written unless every check passes.
RunReport run_graph(Graph graph, Session& session);

}  // namespace dgprobe::pipeline
