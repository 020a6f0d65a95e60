#pragma once

#include <string>
#include <vector>

#include "pipeline/spec/graph.hpp"

namespace dgprobe::pipeline {

struct ProbeOptions {
  std::string model;
  std::vector<std::string> inputs;
  std::string recipe = "paper";
  std::vector<std::string> quantities;
};

/// The built-in experiment behind `dgprobe probe`, with `--set`'s assignments applied. It holds
/// only the nodes that the report needs.
Graph probe_graph(const ProbeOptions& options, const std::vector<std::string>& assignments,
                  const Manifest& manifest, const fs::path& library);

}  // namespace dgprobe::pipeline
