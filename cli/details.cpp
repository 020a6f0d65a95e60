#include "cli/details.hpp"

#include <fmt/ranges.h>

#include <unordered_set>

#include "pipeline/run/costs.hpp"
#include "stages/report/markup.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr size_t kMostFilesListed = 200;

TextTable input_files(const Graph& graph) {
  TextTable table{{"file", "node", "XXH3-128"}};
  std::unordered_set<std::string_view> seen;
  for (const Node& node : graph) {
    for (const Param& param : node.stage->params) {
      if (!param.is_path()) continue;
      for (const Json& file : node.params.at(param.name).at("files")) {
        if (!file.contains("digest") ||
            !seen.insert(file["digest"].get_ref<const std::string&>()).second ||
            seen.size() > kMostFilesListed)
          continue;
        const std::string name = file["name"];
        table.push_back({name.empty() ? fs::path(to_plain(file["path"])).filename().string() : name,
                         node.entry, file["digest"]});
      }
    }
  }
  if (seen.size() > kMostFilesListed)
    table.push_back({fmt::format("and {} more", seen.size() - kMostFilesListed), "", ""});
  return table;
}

TextTable parameters(const Graph& graph) {
  TextTable table{{"node", "code digest", "parameters"}};
  std::map<std::string, std::set<Json>> values;
  for (size_t i = 0; i < graph.size(); ++i) {
    for (const Param& param : graph[i].stage->params) {
      if (!param.is_path()) values[param.name].insert(graph[i].params.at(param.name));
    }
    if (!ends_entry(graph, i)) continue;
    std::vector<std::string> words;
    for (const auto& [name, all] : std::exchange(values, {}))
      words.push_back(name + "=" + to_plain(all.size() == 1 ? *all.begin() : Json(all)));
    table.push_back({graph[i].entry, graph[i].stage->code.substr(0, 12),
                     fmt::format("{}", fmt::join(words, ", "))});
  }
  return table;
}

}  // namespace

std::set<std::string> origins(const Graph& graph) {
  std::set<std::string> all;
  for (const Node& node : graph) {
    for (const Json& value : node.params) {
      if (value.contains("origin")) all.insert(value["origin"]);
    }
  }
  return all;
}

std::string details_as_html(const RunReport& report, const Session& session) {
  TextTable made{
      {"made with", "version"}, {"dgprobe", DGPROBE_VERSION}, {"device", session.options.device}};
  for (const std::string& origin : origins(report.graph)) made.push_back({"model", origin});
  for (const auto& [library, version] : session.manifest.versions.items())
    made.push_back({library, to_plain(version)});
  const auto folded = [](const char* title, const TextTable& table) {
    return "<details>" + html_element("summary", title) + to_html(table) + "</details>\n";
  };
  return html_element("h2", "Stage costs") +
         html_element(
             "p",
             "As measured when each node was computed. Passes are forward, tangent and adjoint.") +
         folded("Each node", costs(report)) + html_element("h2", "Provenance") + to_html(made) +
         folded("Input files", input_files(report.graph)) +
         folded("Parameters", parameters(report.graph));
}

}  // namespace dgprobe::pipeline
