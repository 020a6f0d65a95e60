#include "pipeline/store/file_digests.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <ctime>

namespace dgprobe::pipeline {
namespace {

constexpr time_t kSettledSeconds = 2;
constexpr size_t kDigits = 32;
constexpr size_t kLine = (2 * kDigits) + 2;
/// Past this many, the entries that a run did not use are dropped.
constexpr size_t kMostEntries = 100'000;

}  // namespace

FileDigests::FileDigests(fs::path cache) : cache_(std::move(cache)) {
  if (!fs::exists(cache_)) return;
  const std::string text = read_file(cache_);
  for (size_t at = 0; at + kLine <= text.size(); at += kLine) {
    entries_[text.substr(at, kDigits)].digest = text.substr(at + kDigits + 1, kDigits);
  }
}

Digest FileDigests::of(const fs::path& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) throw_errno("cannot read " + path.string());
  if (std::time(nullptr) - file.st_ctim.tv_sec <= kSettledSeconds) return digest_of_file(path);

  const Digest stamp = digest_of(fmt::format(
      "{} {} {} {}.{} {}.{} {}", file.st_dev, file.st_ino, file.st_size, file.st_mtim.tv_sec,
      file.st_mtim.tv_nsec, file.st_ctim.tv_sec, file.st_ctim.tv_nsec, path.native()));
  auto entry = entries_.find(stamp);
  if (entry == entries_.end()) {
    entry = entries_.emplace(stamp, Entry{.digest = digest_of_file(path)}).first;
    changed_ = true;
  }
  entry->second.used = true;
  return entry->second.digest;
}

bool FileDigests::matches(const fs::path& path, const Digest& digest) {
  return fs::is_regular_file(path) && of(path) == digest;
}

void FileDigests::save() const {
  if (!changed_) return;
  std::string text;
  for (const auto& [stamp, entry] : entries_) {
    if (entry.used || entries_.size() <= kMostEntries) text += stamp + ' ' + entry.digest + '\n';
  }
  write_atomically(cache_, text);
}

}  // namespace dgprobe::pipeline
