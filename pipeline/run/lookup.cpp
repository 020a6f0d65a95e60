#include "pipeline/run/lookup.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "pipeline/worker/protocol.hpp"

namespace dgprobe::pipeline {

Lookup::Lookup(const Tasks& tasks, const Forecast& forecast, Session& session)
    : tasks_(tasks),
      forecast_(forecast),
      session_(session),
      batches_(session.store, tasks.family()) {
  keys_.reserve(tasks.size());
  for (size_t i = 0; i < tasks.size(); ++i) keys_.push_back(tasks.key(i));
  // A node with one item of its own making has never been in a batch.
  if (forecast.facts.value("items", 1) > 1 || keys_ != std::vector{tasks.family()})
    unread_ = batches_.list_new();
}

std::vector<Digest> Lookup::records() const {
  std::vector<Digest> keys = keys_;
  keys.append_range(unread_);
  return keys;
}

std::optional<Output> Lookup::find(size_t i) {
  const auto alone = [&] { return find_cached(keys_[i], session_.store, session_.digests); };
  const auto in_batch = [&] {
    if (!unread_.empty()) batches_.read(std::exchange(unread_, {}));
    return batches_.find(keys_[i], session_.digests);
  };
  std::optional<Output> output =
      forecast_.packs ? in_batch().or_else(alone) : alone().or_else(in_batch);
  if (!output || !forecast_.needs_files || std::ranges::none_of(output->items, &Object::is_packed))
    return output;
  packed_[i] = std::move(*output);
  return std::nullopt;
}

Json Lookup::own(size_t i) const {
  Json task = tasks_.own(i);
  task["key"] = keys_[i];
  if (const auto packed = packed_.find(i); packed != packed_.end()) {
    const std::vector items(std::from_range,
                            packed->second.items | std::views::filter(&Object::is_packed));
    task["inputs"][kPackedInput] = describe_items(items, /*with_labels=*/false, session_.store);
    task["packed"] = packed->second;
  }
  return task;
}

std::vector<Digest> Lookup::records_of(const std::vector<Output>& outputs) const {
  std::vector<Digest> keys;
  std::unordered_set<Digest> batches;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].batch.empty()) keys.push_back(keys_[i]);
    if (!outputs[i].batch.empty() && batches.insert(outputs[i].batch).second)
      keys.push_back(outputs[i].batch);
  }
  return keys;
}

}  // namespace dgprobe::pipeline
