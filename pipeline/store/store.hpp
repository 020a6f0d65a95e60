// The store is a folder, whose layout docs/store.md describes.
//
// A record is written after its objects, and every file is renamed into place. So a run that dies
// at any moment leaves either a whole result or none. Objects are named by their digests and
// records end with theirs, so damage of any kind makes a result absent, and never wrong.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/core/digest.hpp"
#include "pipeline/core/json.hpp"
#include "pipeline/core/lock.hpp"
#include "pipeline/store/output.hpp"

namespace dgprobe::pipeline {

/// An object where it is kept.
struct StoredObject {
  std::string name;
  Digest digest;
  fs::path path;
  Object object{};
};

/// A file of the store that is named by a digest or a key.
struct StoredFile {
  Digest digest;
  fs::path path;
};

class Store {
 public:
  /// Refuses a folder that holds something else, or a store of a later format. Writes nothing.
  explicit Store(const fs::path& root);

  static bool is_at(const fs::path& folder);
  [[nodiscard]] bool exists() const { return fs::exists(root_ / "format"); }
  /// Makes the folder a store, if it is not one yet.
  void create() const;

  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] std::string item_path(const Object& item) const {
    return sharded("objects", item.digest, item.is_packed() ? "" : ".h5");
  }
  [[nodiscard]] std::string file_path(const Digest& digest) const {
    return sharded("objects", digest);
  }
  [[nodiscard]] std::string record_path(const Digest& key) const { return sharded("records", key); }
  /// These belong to whoever has claimed the key.
  [[nodiscard]] fs::path scratch(const Digest& key) const { return root_ / "scratch" / key; }
  [[nodiscard]] fs::path checkpoint(const Digest& key) const { return root_ / "checkpoints" / key; }
  [[nodiscard]] fs::path log(const Digest& key) const { return root_ / "logs" / (key + ".log"); }

  /// The files that hold the output's items, and then its own files.
  [[nodiscard]] std::vector<StoredObject> objects(const Output& output) const;
  /// What a user gets of it: its files, or if it has none its items, as LABEL.h5. `unnamed` stands
  /// in for an empty label.
  [[nodiscard]] std::vector<StoredObject> visible(const Output& output,
                                                  const std::string& unnamed) const;
  /// What the store itself put in one of its folders.
  [[nodiscard]] std::vector<StoredFile> list(const char* folder) const;

  /// The result that was recorded for `key`. A damaged record counts as absent.
  [[nodiscard]] std::optional<Json> find_record(const Digest& key) const {
    return read_line(key, false);
  }
  [[nodiscard]] std::optional<Json> find_provenance(const Digest& key) const {
    return read_line(key, true);
  }
  /// Moves the files into the store as these objects, and then writes the record. The caller has
  /// claimed the key. Unless it is `durable`, a power cut may lose the result.
  void add(const Digest& key, const std::vector<std::pair<fs::path, fs::path>>& moves,
           const Json& result, const Json& provenance, bool durable) const;

  /// The sole right to a key or another digest, if nobody has it.
  [[nodiscard]] Lock try_claim(const Digest& name) const;
  [[nodiscard]] Lock claim(const Digest& name) const;
  /// gc holds this exclusively. Others share it while they add a result, or note one as needed.
  [[nodiscard]] Lock lock_contents(Access access) const {
    return wait_for_lock(root_ / "lock", 0, access);
  }

  /// Deletes the scratch folders of tasks that have died.
  void sweep_scratch() const;

 private:
  [[nodiscard]] std::string sharded(const char* folder, const Digest& name,
                                    const char* suffix = "") const;
  [[nodiscard]] std::optional<Json> read_line(const Digest& key, bool second) const;

  fs::path root_;
};

}  // namespace dgprobe::pipeline
