#include "pipeline/run/resources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "pipeline/core/memory.hpp"

namespace dgprobe::pipeline {

void grant_resources(const Graph& graph, std::vector<Forecast>& forecasts,
                     const RunOptions& options) {
  double all_passes = 1;
  for (const Forecast& node : forecasts)
    all_passes += static_cast<double>(node.tasks) * node.passes;

  for (size_t i = 0; i < graph.size(); ++i) {
    Forecast& node = forecasts[i];
    const Needs& needs = node.needs;
    const int64_t least = needs.memory + needs.memory_per_item;
    if (least > options.memory) {
      graph[i].where.fail(fmt::format(
          "node '{}' needs about {} MiB of memory, but the budget is {} MiB; --memory sets it",
          graph[i].entry, least / kMebibyte, options.memory / kMebibyte));
    }
    // One thread for each task is the most efficient, unless that would leave cores idle: because
    // few tasks fit in memory, or because this one is a large share of all the work.
    const int64_t fitting = options.memory / std::max<int64_t>(least, 1);
    const int64_t idle = std::max<int64_t>(options.cores / fitting,
                                           std::lround(options.cores * node.passes / all_passes));
    node.threads = static_cast<int>(std::min<int64_t>(
        std::max(needs.threads, std::min(idle, needs.most_threads)), options.cores));

    const int64_t share = options.memory / (options.cores / node.threads);
    node.batch = std::clamp<int64_t>(
        (share - needs.memory) / std::max<int64_t>(needs.memory_per_item, 1), 1, needs.batch);
    node.memory = needs.memory + (node.batch * needs.memory_per_item);
  }
}

}  // namespace dgprobe::pipeline
