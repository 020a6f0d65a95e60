#include "pipeline/run/estimate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "pipeline/core/units.hpp"
#include "pipeline/run/resources.hpp"

namespace dgprobe::pipeline {
namespace {

/// A worker loads its libraries, and the report draws its figures.
constexpr double kSecondsToStart = 1;
/// What each thread of a task beyond the first adds to its speed.
constexpr double kThreadGain = 0.7;

}  // namespace

Outlook estimate(const Graph& graph, std::span<const Forecast> forecasts,
                 std::span<const size_t> to_do, const RunOptions& options) {
  Outlook outlook;
  double shared_seconds = 0;
  // When each node could end, with cores to spare.
  std::vector<double> ends(graph.size());
  for (size_t i = 0; i < graph.size(); ++i) {
    const Forecast& node = forecasts[i];
    const double tasks = node.absence.empty() ? static_cast<double>(to_do[i]) : 0;
    const double each = node.seconds / (node.on_gpu ? 1 : 1 + (kThreadGain * (node.threads - 1)));
    outlook.passes += tasks * node.passes;
    outlook.has_commands = outlook.has_commands || (tasks > 0 && graph[i].stage->open);
    shared_seconds += tasks * each / workers_for(node, options);
    for (const size_t input : std::views::values(graph[i].inputs) | std::views::join)
      ends[i] = std::max(ends[i], ends[input]);
    if (tasks > 0) ends[i] += each;
    outlook.seconds = std::max(outlook.seconds, ends[i]);
  }
  if (shared_seconds > 0)
    outlook.seconds = kSecondsToStart + std::max(outlook.seconds, shared_seconds);
  return outlook;
}

std::string in_words(const Outlook& outlook) {
  return fmt::format("about {} passes and {}{}", fmt::group_digits(std::llround(outlook.passes)),
                     format_duration(std::ceil(outlook.seconds)),
                     outlook.has_commands ? ", not counting the commands" : "");
}

}  // namespace dgprobe::pipeline
