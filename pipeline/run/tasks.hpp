#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/run/result.hpp"
#include "pipeline/run/session.hpp"

namespace dgprobe::pipeline {

/// The units of work and of caching of a node whose inputs all have their output: the whole node,
/// or each item or file if its stage has an `each` input or parameter. A request is made when it is
/// asked for, so that a large data set does not keep them all in memory.
class Tasks {
 public:
  /// Throws if the inputs' items do not line up.
  Tasks(const Graph& graph, size_t node, const std::vector<NodeResult>& results,
        const Session& session);

  [[nodiscard]] size_t size() const {
    return mapped_.empty() ? std::max<size_t>(files_.size(), 1) : mapped_.begin()->second.size();
  }
  /// The item's, or null if the task is the whole node.
  [[nodiscard]] const std::string* label(size_t i) const {
    return mapped_.empty() ? nullptr : &mapped_.begin()->second[i]->name;
  }
  /// Those that have no task, as they failed in an input.
  [[nodiscard]] const auto& failed_items() const { return failed_items_; }
  [[nodiscard]] Json request(size_t i) const;
  [[nodiscard]] Digest key(size_t i) const;

 private:
  const Graph& graph_;
  const Node& node_;
  const std::vector<NodeResult>& results_;
  const Session& session_;
  std::map<std::string, std::string> failed_items_;
  /// For each source that is taken item by item, those that all such sources have.
  std::map<size_t, std::vector<const Object*>> mapped_;
  /// What the requests share, which is not the files that they take in turn.
  Json common_;
  std::string files_param_;
  Json files_;
};

}  // namespace dgprobe::pipeline
