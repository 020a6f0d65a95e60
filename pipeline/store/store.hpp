// The store is a folder:
//
//   format             the version of this layout
//   objects/ab/cd…     content, named by its digest; HDF5 artifacts end in .h5
//   records/ab/cd…     for each key, three lines of JSON: the result, its provenance, and the
//                      digest of those two
//   digests            see file_digests.hpp
//   scratch/           files that are still being written
//
// A record is written after its objects, and every file is renamed into place. So a run that dies
// at any moment leaves either a whole result or none. Nothing holds an absolute path that matters,
// and so a store may be moved.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/core/digest.hpp"
#include "pipeline/core/json.hpp"
#include "pipeline/store/usage.hpp"

namespace dgprobe::pipeline {

struct Object {
  std::string name;  ///< An item's label, or a file's name.
  Digest digest;
};

/// What a task or a node gave.
struct Output {
  std::vector<Object> items;
  std::vector<Object> files;
  std::string text;
  Usage usage{};
};

void to_json(Json& json, const Output& output);
void from_json(const Json& json, Output& output);

class Store {
 public:
  /// Refuses a folder that holds something else, or a store of a later format. Writes nothing.
  explicit Store(const fs::path& root);
  /// Makes the folder a store, if it is not one yet.
  void create() const;

  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] fs::path scratch() const { return root_ / "scratch"; }
  [[nodiscard]] fs::path item_path(const Digest& digest) const;
  [[nodiscard]] fs::path file_path(const Digest& digest) const;

  /// These move a finished file into the store.
  [[nodiscard]] Digest add_item(const fs::path& path) const;
  [[nodiscard]] Digest add_file(const fs::path& path) const;

  /// The result that was recorded for `key`. A damaged record counts as absent.
  [[nodiscard]] std::optional<Json> find_record(const Digest& key) const;
  void add_record(const Digest& key, const Json& result, const Json& provenance) const;

 private:
  [[nodiscard]] fs::path sharded(const char* folder, const std::string& name) const;

  fs::path root_;
};

}  // namespace dgprobe::pipeline
