// The Hugging Face Hub's cache, as its own client lays it out:
//
//   models--org--name/blobs/ETAG                  content
//   models--org--name/snapshots/COMMIT/FILE       a link to a blob
//   models--org--name/refs/REVISION               the commit that a branch or tag was last seen at
//   models--org--name/.no_exist/COMMIT/FILE       empty: the commit has no such file
//   models--org--name/trees/COMMIT.json           all the commit's files, if Python has listed them
//   .locks/models--org--name/ETAG.lock
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pipeline/core/files.hpp"

namespace dgprobe::pipeline::hub {

/// The files of a model. Each entry lists paths of which one is needed, the best first.
using Wanted = std::vector<std::vector<std::string>>;

/// The variable's value without space around it. Empty if it is not set.
std::string environment(const char* name);
/// Whether the variable is set to 1, ON, YES or TRUE.
bool is_on(const char* name);
/// $HF_HOME, or its default.
fs::path home();

bool is_commit(const std::string& revision);

struct Repository {
  std::string name;  ///< "google/ddpm-cifar10-32"
  std::string revision;

  /// Reads "org/name" or "org/name@revision".
  static std::optional<Repository> parse(const std::string& text);

  [[nodiscard]] fs::path folder() const;
  [[nodiscard]] fs::path snapshot(const std::string& commit) const {
    return folder() / "snapshots" / commit;
  }
  [[nodiscard]] fs::path absences(const std::string& commit) const {
    return folder() / ".no_exist" / commit;
  }
  /// The first of `paths` that the commit is not known to lack, or empty. Another program may have
  /// put a later one in the cache, and left this one on the Hub.
  [[nodiscard]] std::string best_possible(const std::string& commit,
                                          const std::vector<std::string>& paths) const;
  /// The commit that the cache has for the revision, or empty.
  [[nodiscard]] std::string cached_commit() const;
};

/// The first of `paths` that the snapshot holds.
std::optional<std::string> find_file(const fs::path& snapshot,
                                     const std::vector<std::string>& paths);

/// The files that `file` names, if it is the index of a sharded checkpoint.
std::set<std::string> shards_of(const fs::path& snapshot, const std::string& file);

/// One path for each of `wanted`, and any shards, if the snapshot holds them all.
std::optional<std::vector<std::string>> find_files(const fs::path& snapshot, const Wanted& wanted);

/// Whether the cache holds just the files that a download of the commit would give.
bool is_settled(const Repository& repository, const std::string& commit, const Wanted& wanted);

/// For when the Hub cannot be asked: why the cache will not do, or empty if it will. Another form
/// of a file will do, such as .bin for .safetensors, but half precision or a part of a pipeline
/// will not.
std::string cache_fault(const Repository& repository, const Wanted& wanted);

}  // namespace dgprobe::pipeline::hub
