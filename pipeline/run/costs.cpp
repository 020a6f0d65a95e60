#include "pipeline/run/costs.hpp"

#include <fmt/ranges.h>

#include "pipeline/core/memory.hpp"

namespace dgprobe::pipeline {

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

std::string costs_as_csv(const RunReport& report) {
  std::string text;
  for (const auto& row : costs(report)) text += fmt::format("{}\n", fmt::join(row, ","));
  return text;
}

}  // namespace dgprobe::pipeline
