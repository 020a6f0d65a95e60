// The tasks of a large node share their records: one for each batch, which lists its tasks' keys.
// A task is still found by its own key, whichever batch it was computed in.
//
// Tasks that differ only in their item are a *family*. The keys of a family's batches all start
// alike, so listing one folder of the store finds them, and no index has to be kept in step.
#pragma once

#include <optional>
#include <set>
#include <unordered_map>

#include "pipeline/store/file_digests.hpp"

namespace dgprobe::pipeline {

/// Tasks that gave items and nothing else.
class BatchRecord {
 public:
  BatchRecord() = default;
  explicit BatchRecord(const Json& json);

  void add(const Digest& key, Output task);
  /// Gives it its own key, once it has all its tasks.
  const Digest& seal(const Digest& family);

  [[nodiscard]] const std::vector<Digest>& keys() const { return keys_; }
  /// The items and the usage of all its tasks.
  [[nodiscard]] const Output& whole() const { return whole_; }
  /// That of the i-th task, with an equal share of the usage.
  [[nodiscard]] Output output(size_t i) const;
  [[nodiscard]] Json json() const;

 private:
  Output whole_;
  std::vector<Digest> keys_;
  /// Where each task's items end.
  std::vector<int64_t> ends_;
};

/// The batches of one family that are in the store.
class Batches {
 public:
  Batches(Store store, Digest family) : store_(std::move(store)), family_(std::move(family)) {}

  [[nodiscard]] const Digest& family() const { return family_; }
  /// The keys of those that have not been read yet.
  [[nodiscard]] std::vector<Digest> list_new() const;
  void read(const std::vector<Digest>& batches);
  /// The output of a task in those that have been read and are undamaged.
  [[nodiscard]] std::optional<Output> find(const Digest& key, FileDigests& digests) const;

 private:
  Store store_;
  Digest family_;
  std::set<Digest> known_;
  std::vector<BatchRecord> records_;
  /// Those that have been found undamaged since the last reading.
  mutable std::set<size_t> whole_;
  /// For each task, its records and its place in them.
  std::unordered_multimap<Digest, std::pair<size_t, size_t>> places_;
};

}  // namespace dgprobe::pipeline
