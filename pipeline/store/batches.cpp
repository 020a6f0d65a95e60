#include "pipeline/store/batches.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace dgprobe::pipeline {
namespace {

/// The digits that a batch's key takes from its family.
constexpr size_t kShared = 8;

}  // namespace

BatchRecord::BatchRecord(const Json& json)
    : whole_(json), keys_(json.at("keys")), ends_(json.at("ends")) {}

void BatchRecord::add(const Digest& key, Output task) {
  keys_.push_back(key);
  std::ranges::move(task.items, std::back_inserter(whole_.items));
  ends_.push_back(std::ssize(whole_.items));
  whole_.usage += task.usage;
}

const Digest& BatchRecord::seal(const Digest& family) {
  whole_.batch =
      family.substr(0, kShared) + digest_of(fmt::to_string(fmt::join(keys_, ""))).substr(kShared);
  return whole_.batch;
}

Output BatchRecord::output(size_t i) const {
  const auto items = whole_.items.begin();
  return {.items = {items + (i == 0 ? 0 : ends_[i - 1]), items + ends_[i]},
          .files = {},
          .text = {},
          .usage = whole_.usage.share(static_cast<int64_t>(i), std::ssize(keys_)),
          .batch = whole_.batch};
}

Json BatchRecord::json() const {
  Json json = whole_;
  json["keys"] = keys_;
  json["ends"] = ends_;
  return json;
}

std::vector<Digest> Batches::list_new() const {
  std::vector<Digest> batches;
  const fs::path shard = fs::path(store_.record_path(family_)).parent_path();
  std::error_code absent;
  for (const fs::path& path : fs::directory_iterator(shard, absent)) {
    const Digest key = family_.substr(0, 2) + path.filename().native();
    if (is_digest(key) && key.starts_with(family_.substr(0, kShared)) && !known_.contains(key))
      batches.push_back(key);
  }
  // So that a task which is in several is always taken from the same one.
  std::ranges::sort(batches);
  return batches;
}

void Batches::read(const std::vector<Digest>& batches) {
  whole_.clear();
  for (const Digest& key : batches) {
    const std::optional<Json> json = store_.find_record(key);
    if (!json || !json->contains("keys")) continue;
    BatchRecord record(*json);
    known_.insert(key);
    for (size_t i = 0; i < record.keys().size(); ++i)
      places_.emplace(record.keys()[i], std::pair(records_.size(), i));
    records_.push_back(std::move(record));
  }
}

std::optional<Output> Batches::find(const Digest& key, FileDigests& digests) const {
  for (auto [place, end] = places_.equal_range(key); place != end; ++place) {
    const auto [record, index] = place->second;
    if (!whole_.contains(record) && !is_whole(records_[record].whole(), store_, digests)) continue;
    whole_.insert(record);
    return records_[record].output(index);
  }
  return std::nullopt;
}

}  // namespace dgprobe::pipeline
