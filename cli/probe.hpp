#pragma once

#include <string>
#include <vector>

#include "pipeline/run/session.hpp"

namespace dgprobe::pipeline {

struct ProbeOptions {
  std::string model;
  std::vector<std::string> inputs;
  std::vector<std::string> reference;
  std::vector<std::string> prompts;
  std::string recipe = "calibrated";
  std::vector<std::string> quantities;
};

/// The built-in experiment behind `dgprobe probe`, with `--set`'s assignments applied. It holds
/// only the nodes that the report needs. It inspects the model, to fit the recipe's grids to it.
Graph probe_graph(const ProbeOptions& options, const std::vector<std::string>& assignments,
                  const Manifest& manifest, const fs::path& library, Session& session);

/// The same for `dgprobe invert`.
Graph inversion_graph(const ProbeOptions& options, const std::vector<std::string>& assignments,
                      const Manifest& manifest, const fs::path& library);

/// The same for `dgprobe train`.
Graph training_graph(const ProbeOptions& options, const std::vector<std::string>& assignments,
                     const Manifest& manifest, const fs::path& library);

}  // namespace dgprobe::pipeline
