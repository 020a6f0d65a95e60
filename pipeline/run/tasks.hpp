#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/run/result.hpp"
#include "pipeline/run/session.hpp"

namespace dgprobe::pipeline {

/// The units of work and of caching of a node whose inputs all have their output: the whole node,
/// or each item or file if its stage has an `each` input or parameter. What is a task's own is made
/// when it is asked for, so that a large data set does not keep it all in memory.
class Tasks {
 public:
  /// Throws if the inputs' items do not line up.
  Tasks(const Graph& graph, size_t index, const std::vector<NodeResult>& results,
        const Session& session);

  [[nodiscard]] size_t size() const {
    if (!mapped_.empty()) return mapped_.front().items.size();
    return files_ != nullptr ? files_->size() : 1;
  }
  /// The item's, or null if the task is the whole node.
  [[nodiscard]] const std::string* label(size_t i) const {
    return mapped_.empty() ? nullptr : &mapped_.front().items[i]->name;
  }
  /// Those that have no task, as they failed in an input.
  [[nodiscard]] const auto& failed_items() const { return failed_items_; }

  /// The key of all that the tasks have in common.
  [[nodiscard]] const Digest& family() const { return family_; }
  [[nodiscard]] Digest key(size_t i) const;
  /// The "params" and "inputs" in which the task differs from the others.
  [[nodiscard]] Json own(size_t i) const;
  /// The whole request, for a task with these of its own.
  [[nodiscard]] Json request(const Json& own) const;

 private:
  /// A node that is taken item by item.
  struct Mapped {
    const Input* input;
    const Node* node;
    /// What the keys hold of the input and the node.
    std::string place;
    /// Those that all such nodes have.
    std::vector<const Object*> items{};
  };

  void map_items(const Graph& graph, const Node& node, const std::vector<NodeResult>& results);

  const Store& store_;
  std::map<std::string, std::string> failed_items_;
  std::vector<Mapped> mapped_;
  std::string files_param_;
  const Json* files_ = nullptr;
  Json common_;
  Digest family_;
};

/// Items as a request names them: an element for each file, or for each run of a pack.
Json describe_items(std::span<const Object> items, bool with_labels, const Store& store);

}  // namespace dgprobe::pipeline
