// What a run will cost, before it starts.
#pragma once

#include <span>
#include <string>

#include "pipeline/run/preflight.hpp"

namespace dgprobe::pipeline {

struct Outlook {
  double passes = 0;
  double seconds = 0;
  /// Some of the tasks are a user's commands, whose time is not known.
  bool has_commands = false;
};

/// `to_do` is the number of each node's tasks that are not known to be cached.
Outlook estimate(const Graph& graph, std::span<const Forecast> forecasts,
                 std::span<const size_t> to_do, const RunOptions& options);

/// "about 1,200 passes and 45 s".
std::string in_words(const Outlook& outlook);

}  // namespace dgprobe::pipeline
