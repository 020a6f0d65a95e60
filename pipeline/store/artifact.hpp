// An artifact is an HDF5 file whose bytes depend only on what was written to it: no object records
// a time, and provenance lives in the task's record. The hash of the file is therefore the digest
// of its content. The root's `format` attribute is the version of the layout.
//
// The small items of a large node are in packs instead, and are read and written by the same calls.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "pipeline/core/files.hpp"
#include "pipeline/store/packs.hpp"

namespace HighFive {
class File;
}

namespace dgprobe::pipeline {

constexpr int64_t kArtifactFormat = 1;

/// Arrays hold char, float, double, int64_t or std::string, and attributes the last three.
class ArtifactReader {
 public:
  explicit ArtifactReader(const fs::path& path) : ArtifactReader(Extent{.path = path}) {}
  explicit ArtifactReader(const Extent& place);

  [[nodiscard]] bool has(const std::string& path) const;
  /// The members of a group, in alphabetical order.
  [[nodiscard]] std::vector<std::string> members(const std::string& group) const;
  [[nodiscard]] std::vector<int64_t> shape(const std::string& path) const;
  /// Fills `values`, which has room for the whole array.
  template <class T>
  void read(const std::string& path, T* values) const;
  template <class T>
  [[nodiscard]] std::vector<T> read(const std::string& path) const;

  [[nodiscard]] bool has_attribute(const std::string& name) const;
  template <class T>
  [[nodiscard]] T attribute(const std::string& name) const;

  /// Its attributes and arrays as lines of text. A group of columns of one length is a table, and
  /// a large array has its first values and a hash.
  [[nodiscard]] std::string describe() const;

 private:
  friend class ArtifactWriter;
  struct Held;

  /// It has one or the other.
  std::shared_ptr<HighFive::File> file_;
  std::shared_ptr<const Held> held_;
};

/// The groups on the way to a path are made as needed. The arrays are held in memory, until they
/// are too large for a pack.
class ArtifactWriter {
 public:
  explicit ArtifactWriter(std::string path) : path_(std::move(path)) {}

  template <class T>
  void write(const std::string& path, const T* values, std::span<const int64_t> shape);
  template <class T>
  void write(const std::string& path, const std::vector<T>& values);
  /// Texts that need not be copied, as a long column repeats a few.
  void write_texts(const std::string& path, std::span<const char* const> texts);
  template <class T>
  void set_attribute(const std::string& name, const T& value);
  /// Copies a group or an array of another artifact.
  void copy(const ArtifactReader& source, const std::string& from, const std::string& to);

  /// Copies all of an item of a pack.
  void unpack(const ArtifactReader& source);

  /// As held_arrays.hpp lays them out, or null if they have gone to the file.
  [[nodiscard]] const std::string* held() const { return file_ ? nullptr : &held_; }
  /// Throws if the file could not be written whole.
  void close();

 private:
  template <class T>
  void add(const std::string& path, std::span<const T> values, std::span<const int64_t> shape);
  /// Adds the arrays at or under `from`, with `to` in its place.
  void add_held(std::string_view artifact, const std::string& from, const std::string& to);
  /// Opens the file, and moves what is held to it.
  void open();
  void make_parents(const std::string& path);

  std::string path_;
  std::string held_;
  std::shared_ptr<HighFive::File> file_;
};

}  // namespace dgprobe::pipeline
