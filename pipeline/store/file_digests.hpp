// Remembers the digests of files, so that a repeat reads neither weights nor artifacts again. An
// entry is trusted while the file's device, inode, size, modification time and *change* time stay
// the same. No program can set the change time, so an edit that restores the others is noticed.
//
// An edit in the same tick of the file system's clock as our reading would leave no trace, so a
// file that changed in the last two seconds is not remembered.
//
// On disk, each line is the digest of those fields and the path, and then the file's digest. The
// file is only a cache: losing it, or any line of it, costs a rehash.
#pragma once

#include <string>
#include <unordered_map>

#include "pipeline/core/digest.hpp"

namespace dgprobe::pipeline {

class FileDigests {
 public:
  explicit FileDigests(fs::path cache);

  Digest of(const fs::path& path);
  /// Whether the file exists, with this content.
  bool matches(const fs::path& path, const Digest& digest);
  void save() const;

 private:
  struct Entry {
    Digest digest;
    bool used = false;
  };

  fs::path cache_;
  std::unordered_map<Digest, Entry> entries_;
  bool changed_ = false;
};

}  // namespace dgprobe::pipeline
