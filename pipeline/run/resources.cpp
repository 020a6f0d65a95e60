#include "pipeline/run/resources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "pipeline/core/memory.hpp"

namespace dgprobe::pipeline {
namespace {

/// A node with more items than this keeps them in packs.
constexpr size_t kMostItemsAsFiles = 32;
constexpr double kMostTasksInBatch = 1024;
constexpr double kBatchSeconds = 20;
/// A group is stored only at its end, which this keeps within about half a minute.
constexpr double kMostGroupWork = 2000;

/// For a network that has not been timed.
constexpr double kGflopPerCoreSecond = 100;
/// What a task costs beside its passes, with its share of a report.
constexpr double kSecondsWithOwnFiles = 3e-3;
constexpr double kSecondsInBatch = 3.5e-4;

void choose_packing(const Graph& graph, std::vector<Forecast>& forecasts) {
  for (size_t i = graph.size(); i-- > 0;) {
    Forecast& node = forecasts[i];
    node.needs_files = node.needs_files || graph[i].publish;
    node.packs = !node.needs_files && node.facts.contains("items") &&
                 std::max(node.tasks, node.facts["items"].get<size_t>()) > kMostItemsAsFiles;
    for (const size_t input : std::views::values(graph[i].inputs) | std::views::join)
      forecasts[input].needs_files = forecasts[input].needs_files || graph[i].stage->open;
  }
}

/// The GPUs of a cluster are not known, so there the worker finds out what fits.
int64_t gpu_memory(const RunOptions& options) {
  return options.gpus.empty() ? std::numeric_limits<int64_t>::max()
                              : std::ranges::min(options.gpus, {}, &Gpu::memory).memory / 5 * 4;
}

int64_t batch_within(int64_t memory, const Needs& needs) {
  return std::clamp<int64_t>((memory - needs.memory) / std::max<int64_t>(needs.memory_per_item, 1),
                             1, needs.batch);
}

double seconds_of(const Declaration& stage, const Forecast& node) {
  const bool alone = stage.cost.alone && !(stage.batches && node.packs);
  const double timed = alone ? node.needs.seconds_alone : node.needs.seconds;
  return (node.packs ? kSecondsInBatch : kSecondsWithOwnFiles) +
         (timed > 0 ? node.passes * timed : node.work / kGflopPerCoreSecond);
}

}  // namespace

void grant_resources(const Graph& graph, std::vector<Forecast>& forecasts,
                     const RunOptions& options) {
  double all_work = 1;
  for (const Forecast& node : forecasts) all_work += static_cast<double>(node.tasks) * node.work;
  choose_packing(graph, forecasts);

  for (size_t i = 0; i < graph.size(); ++i) {
    Forecast& node = forecasts[i];
    Needs needs = node.needs;
    if (node.asked.cpus > 0) needs.threads = needs.most_threads = node.asked.cpus;
    if (node.on_gpu) needs.memory_per_item = 0;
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
                                           std::lround(options.cores * node.work / all_work));
    node.threads = static_cast<int>(std::min<int64_t>(
        std::max(needs.threads, std::min(idle, needs.most_threads)), options.cores));

    if (options.executor == "slurm")
      node.threads = static_cast<int>(
          node.asked.cpus > 0 ? node.asked.cpus : std::min(needs.threads, int64_t{options.cores}));

    const int64_t share = node.asked.memory > 0
                              ? node.asked.memory
                              : options.memory / std::max(1, options.cores / node.threads);
    node.batch = batch_within(node.on_gpu ? gpu_memory(options) : share, node.needs);
    node.memory = node.asked.memory > 0 ? node.asked.memory
                                        : needs.memory + (node.batch * needs.memory_per_item);
    node.seconds = seconds_of(*graph[i].stage, node);
  }
}

int workers_for(const Forecast& node, const RunOptions& options) {
  const int fitting = std::max(1, options.cores / node.threads);
  return node.on_gpu && !options.gpus.empty()
             ? std::min(fitting, static_cast<int>(options.gpus.size()))
             : fitting;
}

Batching batching_of(const Declaration& stage, const Forecast& node, size_t tasks,
                     const RunOptions& options) {
  const auto workers = static_cast<size_t>(workers_for(node, options));
  const size_t share = std::max<size_t>((tasks + workers - 1) / workers, 1);
  size_t group = stage.batches ? std::min(static_cast<size_t>(node.batch), share) : 1;
  if (!node.packs) return {.tasks = group, .group = group};

  const auto fitting = [](double budget, double each) {
    return static_cast<size_t>(std::clamp(budget / each, 1.0, kMostTasksInBatch));
  };
  // The group decides the rounding, so it does not depend on a measured time.
  if (!node.on_gpu) group = std::min(group, fitting(kMostGroupWork, node.work));
  const size_t most = std::min(share, fitting(kBatchSeconds, node.seconds));
  return {.tasks = group * std::bit_floor(std::max<size_t>(most / group, 1)), .group = group};
}

}  // namespace dgprobe::pipeline
