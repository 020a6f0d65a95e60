#include "pipeline/store/file_digests.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <thread>

namespace dgprobe::pipeline {
namespace {

using namespace std::chrono_literals;

constexpr off_t kLargeFile = 1 << 20;
constexpr size_t kDigits = 32;
constexpr size_t kLine = (2 * kDigits) + 2;
/// Past this many, the entries that a run did not use are dropped.
constexpr size_t kMostEntries = 100'000;

/// When a further change is sure to show. A clock that counts only seconds has no fraction.
std::chrono::system_clock::time_point settles(const struct stat& file) {
  return std::chrono::system_clock::from_time_t(file.st_ctim.tv_sec) +
         std::chrono::nanoseconds(file.st_ctim.tv_nsec) +
         (file.st_ctim.tv_nsec == 0 ? 2100ms : 30ms);
}

}  // namespace

FileDigests::FileDigests(fs::path cache) : cache_(std::move(cache)) {
  if (!fs::exists(cache_)) return;
  const std::string text = read_file(cache_);
  for (size_t at = 0; at + kLine <= text.size(); at += kLine) {
    entries_[text.substr(at, kDigits)].digest = text.substr(at + kDigits + 1, kDigits);
  }
}

Digest FileDigests::of(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) throw_errno("cannot read " + path);
  return look_up(path, file);
}

void FileDigests::remember(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return;
  if (file.st_size >= kLargeFile)
    std::this_thread::sleep_until(
        std::min(settles(file), std::chrono::system_clock::now() + 100ms));
  look_up(path, file);
}

Digest FileDigests::look_up(const std::string& path, const struct stat& file) {
  if (std::chrono::system_clock::now() < settles(file)) return digest_of_file(path);

  const Digest stamp = digest_of(fmt::format(
      "{} {} {} {}.{} {}.{} {}", file.st_dev, file.st_ino, file.st_size, file.st_mtim.tv_sec,
      file.st_mtim.tv_nsec, file.st_ctim.tv_sec, file.st_ctim.tv_nsec, path));
  auto entry = entries_.find(stamp);
  if (entry == entries_.end()) {
    entry = entries_.emplace(stamp, Entry{.digest = digest_of_file(path)}).first;
    changed_ = true;
  }
  entry->second.used = true;
  return entry->second.digest;
}

bool FileDigests::matches(const std::string& path, const Digest& digest) {
  struct stat file{};
  return stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) && look_up(path, file) == digest;
}

void FileDigests::save() const {
  if (!changed_) return;
  std::string text;
  for (const auto& [stamp, entry] : entries_) {
    if (entry.used || entries_.size() <= kMostEntries) text += stamp + ' ' + entry.digest + '\n';
  }
  write_atomically(cache_, text);
}

bool is_whole(const Output& output, const Store& store, FileDigests& digests) {
  return std::ranges::all_of(runs_of(output.items),
                             [&](std::span<const Object> run) {
                               return digests.matches(store.item_path(run[0]), run[0].digest);
                             }) &&
         std::ranges::all_of(output.files, [&](const Object& file) {
           return digests.matches(store.file_path(file.digest), file.digest);
         });
}

std::optional<Output> find_cached(const Digest& key, const Store& store, FileDigests& digests) {
  const std::optional<Json> record = store.find_record(key);
  if (!record) return std::nullopt;
  Output output = *record;
  if (!is_whole(output, store, digests)) return std::nullopt;
  return output;
}

}  // namespace dgprobe::pipeline
