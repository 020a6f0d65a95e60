#include "cli/drawing.hpp"

#include <fmt/format.h>

#include <set>

#include "pipeline/core/text.hpp"

namespace dgprobe::pipeline {

std::string draw_graph(const Graph& graph, const std::string& language, bool expanded) {
  const bool dot = language == "dot";
  const auto escaped = [&](const std::string& text) {
    if (dot) return replaced(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}, {"\n", " "}});
    return replaced(text, {{"#", "#35;"},
                           {"\"", "#34;"},
                           {"<", "#60;"},
                           {">", "#62;"},
                           {"&", "#38;"},
                           {"`", "#96;"},
                           {"\n", " "}});
  };

  // A box is known by its first node.
  std::vector<size_t> box(graph.size());
  std::map<size_t, size_t> sizes;
  for (size_t i = 0; i < graph.size(); ++i) {
    box[i] = !expanded && i > 0 && graph[i - 1].entry == graph[i].entry ? box[i - 1] : i;
    ++sizes[box[i]];
  }
  std::string text =
      dot ? "digraph experiment {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n"
          : "flowchart LR\n";
  for (const auto& [first, size] : sizes) {
    const Node& node = graph[first];
    const std::string name =
        escaped(size > 1 ? fmt::format("{} ×{}", node.entry, size) : node.name);
    text += dot ? fmt::format("  n{} [label=\"{}\\n{}\"];\n", first, name, node.stage->name)
                : fmt::format("  n{}[\"{}<br>{}\"]\n", first, name, node.stage->name);
  }
  std::set<std::tuple<size_t, size_t, std::string>> edges;
  for (size_t i = 0; i < graph.size(); ++i) {
    for (const auto& [input, sources] : graph[i].inputs) {
      for (const size_t source : sources) edges.emplace(box[source], box[i], input);
    }
  }
  for (const auto& [from, to, input] : edges) {
    text += dot ? fmt::format("  n{} -> n{} [label=\"{}\"];\n", from, to, input)
                : fmt::format("  n{} -->|\"{}\"| n{}\n", from, input, to);
  }
  return dot ? text + "}\n" : text;
}

}  // namespace dgprobe::pipeline
