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
    Needs needs = node.needs;
    if (node.asked.cpus > 0) needs.threads = needs.most_threads = node.asked.cpus;
    const int64_t least =
        node.asked.memory > 0 ? node.asked.memory : needs.memory + needs.memory_per_item;
    if (least > options.memory) {
      graph[i].where.fail(fmt::format(
          "node '{}' needs about {} MiB of memory, but the budget is {} MiB; --memory sets it",
          graph[i].entry, (least + kMebibyte - 1) / kMebibyte, options.memory / kMebibyte));
    }
    // One thread for each task is the most efficient, unless that would leave cores idle: because
    // few tasks fit in memory, or because this one is a large share of all the work.
    const int64_t fitting = options.memory / std::max<int64_t>(least, 1);
    const int64_t idle = std::max<int64_t>(options.cores / fitting,
                                           std::lround(options.cores * node.passes / all_passes));
    node.threads = static_cast<int>(std::min<int64_t>(
        std::max(needs.threads, std::min(idle, needs.most_threads)), options.cores));

    if (options.executor == "slurm")
      node.threads = static_cast<int>(
          node.asked.cpus > 0 ? node.asked.cpus : std::min(needs.threads, int64_t{options.cores}));

    const int64_t share = node.asked.memory > 0
                              ? node.asked.memory
                              : options.memory / std::max(1, options.cores / node.threads);
    node.batch = std::clamp<int64_t>(
        (share - needs.memory) / std::max<int64_t>(needs.memory_per_item, 1), 1, needs.batch);
    node.memory = node.asked.memory > 0 ? node.asked.memory
                                        : needs.memory + (node.batch * needs.memory_per_item);
  }
}

}  // namespace dgprobe::pipeline
