#pragma once

#include <string>

#include "pipeline/spec/graph.hpp"

namespace dgprobe::pipeline {

/// The graph in the language "dot" or "mermaid". A grid is one box unless it is `expanded`.
std::string draw_graph(const Graph& graph, const std::string& language, bool expanded);

}  // namespace dgprobe::pipeline
