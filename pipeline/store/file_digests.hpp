// Remembers the digests of files, so that a repeat reads neither weights nor artifacts again. An
// entry is trusted while the file's device, inode, size, modification time and *change* time stay
// the same. No program can set the change time, so an edit that restores the others is noticed.
//
// An edit in the same tick of the file system's clock as our reading would leave no trace, so a
// file that has only just changed is not remembered.
//
// On disk, each line is the digest of those fields and the path, and then the file's digest. The
// file is only a cache: losing it, or any line of it, costs a rehash.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <unordered_map>

#include "pipeline/core/digest.hpp"
#include "pipeline/store/store.hpp"

namespace dgprobe::pipeline {

class FileDigests {
 public:
  /// With no `cache`, they last as long as this object.
  explicit FileDigests(fs::path cache);

  Digest of(const std::string& path);
  /// Reads the file now if it is there. For a large one, it waits until that can be remembered.
  void remember(const std::string& path);
  /// Whether the file exists, with this content.
  bool matches(const std::string& path, const Digest& digest);
  void save() const;

 private:
  Digest look_up(const std::string& path, const struct stat& file);

  struct Entry {
    Digest digest;
    bool used = false;
  };

  fs::path cache_;
  std::unordered_map<Digest, Entry> entries_;
  bool changed_ = false;
};

/// Whether every object of the output is there and undamaged.
bool is_whole(const Output& output, const Store& store, FileDigests& digests);
/// The output in the record of `key`, if it is whole.
std::optional<Output> find_cached(const Digest& key, const Store& store, FileDigests& digests);

}  // namespace dgprobe::pipeline
