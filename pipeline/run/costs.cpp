#include "pipeline/run/costs.hpp"

#include <fmt/format.h>

#include "pipeline/core/memory.hpp"

namespace dgprobe::pipeline {

std::string cost_table(const RunReport& report) {
  std::string table = "node,stage,tasks,seconds,core_seconds,forward,tangent,adjoint,gflop,peak_mib\n";
  Usage sum;
  for (size_t i = 0; i < report.graph.size(); ++i) {
    const Node& node = report.graph[i];
    sum += report.results[i].output.usage;
    if (i + 1 < report.graph.size() && report.graph[i + 1].entry == node.entry) continue;
    table += fmt::format("{},{},{},{:.3f},{:.3f},{},{},{},{:.1f},{}\n", node.entry, node.stage->name,
                         sum.tasks, sum.seconds, sum.core_seconds, sum.forward, sum.tangent,
                         sum.adjoint, sum.operations / 1e9, sum.peak_memory / kMebibyte);
    sum = {};
  }
  return table;
}

}  // namespace dgprobe::pipeline
