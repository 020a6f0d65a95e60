#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/run/result.hpp"
#include "pipeline/run/session.hpp"

namespace dgprobe::pipeline {

/// The unit of work and of caching: a whole node, or one item of a stage with an `each` input.
struct Task {
  std::optional<std::string> label;  ///< The item's, in the second case.
  Digest key;
  Json request;
};

/// The tasks of a node whose inputs all have their output. Throws if their items do not line up.
std::vector<Task> make_tasks(const Graph& graph, size_t node,
                             const std::vector<NodeResult>& results, const Session& session);

/// The stored output for `key`, if every object of it is there and undamaged.
std::optional<Output> find_cached(const Digest& key, Session& session);

}  // namespace dgprobe::pipeline
