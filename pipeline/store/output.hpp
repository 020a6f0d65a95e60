// What a task or a node gave, as the store's records and the workers' replies name it.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "pipeline/core/digest.hpp"
#include "pipeline/core/json.hpp"
#include "pipeline/store/usage.hpp"

namespace dgprobe::pipeline {

struct Object {
  std::string name;  ///< An item's label, or a file's name.
  Digest digest;     ///< Of the file that it is, or of the pack that holds it.
  /// Of a small item's arrays, which is the same in a file of its own and in a pack.
  Digest content{};
  /// Its bytes in a pack.
  int64_t offset = 0;
  int64_t size = 0;

  [[nodiscard]] bool is_packed() const { return size > 0; }
  [[nodiscard]] const Digest& identity() const { return content.empty() ? digest : content; }
  bool operator==(const Object&) const = default;
};

struct Output {
  std::vector<Object> items;
  std::vector<Object> files;
  std::string text;
  Usage usage{};
  /// Why it went on without some inputs, by their names.
  std::map<std::string, std::string> left_out{};
  /// The key of its record, if it shares that with the other tasks of a batch.
  Digest batch{};
};

/// Cuts the objects into runs: each is one file, or items that follow each other in one pack.
std::vector<std::span<const Object>> runs_of(std::span<const Object> objects);
/// Where each item of a run in a pack starts, and then where the last one ends.
Json offsets_of(std::span<const Object> run);

/// A list with an element for each run.
Json json_of(std::span<const Object> objects);
void to_json(Json& json, const Output& output);
void from_json(const Json& json, Output& output);

}  // namespace dgprobe::pipeline
