#include "pipeline/run/details.hpp"

#include <fmt/ranges.h>

#include "pipeline/core/html.hpp"
#include "pipeline/core/memory.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr size_t kMostFilesListed = 200;

bool ends_entry(const Graph& graph, size_t i) {
  return i + 1 == graph.size() || graph[i + 1].entry != graph[i].entry;
}

TextTable costs(const RunReport& report) {
  TextTable table{{"node", "stage", "tasks", "seconds", "core_seconds", "forward", "tangent",
                   "adjoint", "gflop", "peak_mib"}};
  Usage sum;
  for (size_t i = 0; i < report.graph.size(); ++i) {
    sum += report.results[i].output.usage;
    if (!ends_entry(report.graph, i) || sum.tasks == 0) continue;
    table.push_back({report.graph[i].entry, report.graph[i].stage->name, fmt::to_string(sum.tasks),
                     fmt::format("{:.3f}", sum.seconds), fmt::format("{:.3f}", sum.core_seconds),
                     fmt::to_string(sum.forward), fmt::to_string(sum.tangent),
                     fmt::to_string(sum.adjoint), fmt::format("{:.1f}", sum.operations / 1e9),
                     fmt::to_string(sum.peak_memory / kMebibyte)});
    sum = {};
  }
  return table;
}

TextTable input_files(const Graph& graph) {
  TextTable table{{"file", "node", "XXH3-128"}};
  std::set<std::string> seen;
  for (const Node& node : graph) {
    for (const Param& param : node.stage->params) {
      if (!param.is_path()) continue;
      for (const Json& file : node.params.at(param.name).at("files")) {
        if (!file.contains("digest") || !seen.insert(file["digest"]).second ||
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

std::string costs_as_csv(const RunReport& report) {
  std::string text;
  for (const auto& row : costs(report)) text += fmt::format("{}\n", fmt::join(row, ","));
  return text;
}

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
