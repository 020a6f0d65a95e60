#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/spec/entry.hpp"
#include "pipeline/spec/experiment.hpp"
#include "pipeline/stage/manifest.hpp"

namespace dgprobe::pipeline {

constexpr size_t kMostNodes = 100'000;

/// One grid point of one entry of an experiment's `nodes`.
struct Node {
  std::string name;   ///< "flipd[t=50]"
  std::string entry;  ///< "flipd"
  Location where;
  std::shared_ptr<const Declaration> stage;
  Json grid;
  Json params;  ///< Every parameter of the stage, the grid's included.
  /// The YAML behind each parameter that was given, for messages.
  std::map<std::string, std::shared_ptr<const Value>> given;
  std::map<std::string, std::vector<size_t>> inputs;
  /// Where the node's files are copied, relative to the output folder.
  std::optional<fs::path> publish;
  /// It runs even if no other node needs it.
  bool wanted = true;
  bool optional = false;  ///< See Placement.
  Resources resources{};
  /// The user's, once the preflight checks have found that the node has use for it.
  std::string device = "cpu";
};

/// Each node comes after its inputs.
using Graph = std::vector<Node>;

/// Expands the grids, and checks all that can be checked without reading the inputs.
Graph build_graph(Experiment experiment, const Manifest& manifest);

/// The nodes that `targets` name, as a part, an entry or a grid point, and those that they need.
/// With no targets, it starts from the wanted nodes.
Graph subgraph(Graph graph, const std::vector<std::string>& targets);

/// Whether node `i` is the last of its entry's.
inline bool ends_entry(const Graph& graph, size_t i) {
  return i + 1 == graph.size() || graph[i + 1].entry != graph[i].entry;
}

}  // namespace dgprobe::pipeline
