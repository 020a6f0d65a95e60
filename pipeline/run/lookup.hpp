// Finds the results of a node's tasks in the store, whether they have a record of their own or
// share that of a batch.
#pragma once

#include "pipeline/run/preflight.hpp"
#include "pipeline/run/tasks.hpp"
#include "pipeline/store/batches.hpp"

namespace dgprobe::pipeline {

class Lookup {
 public:
  Lookup(const Tasks& tasks, const Forecast& forecast, Session& session);

  [[nodiscard]] const Digest& key(size_t i) const { return keys_[i]; }
  /// The keys of all that `find` may read, which gc must leave alone from then on.
  [[nodiscard]] std::vector<Digest> records() const;
  /// Nothing if the task must go to a worker.
  std::optional<Output> find(size_t i);
  /// Whether it then needs only to be copied out of its pack.
  [[nodiscard]] bool is_computed(size_t i) const { return packed_.contains(i); }
  /// What the worker is then sent of it.
  [[nodiscard]] Json own(size_t i) const;
  /// The keys of the records behind the tasks' outputs.
  [[nodiscard]] std::vector<Digest> records_of(const std::vector<Output>& outputs) const;

 private:
  const Tasks& tasks_;
  const Forecast& forecast_;
  Session& session_;
  std::vector<Digest> keys_;
  Batches batches_;
  std::vector<Digest> unread_;
  /// Outputs that are in packs, and are needed as files.
  std::map<size_t, Output> packed_;
};

}  // namespace dgprobe::pipeline
