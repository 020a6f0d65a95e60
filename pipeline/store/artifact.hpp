// An artifact is an HDF5 file whose bytes depend only on what was written to it: no object records
// a time, and provenance lives in the task's record. The hash of the file is therefore the digest
// of its content. The root's `format` attribute is the version of the layout.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "pipeline/core/files.hpp"

namespace HighFive {
class File;
}

namespace dgprobe::pipeline {

constexpr int64_t kArtifactFormat = 1;

/// Arrays hold char, float, double, int64_t or std::string, and attributes the last three.
class ArtifactReader {
 public:
  explicit ArtifactReader(const fs::path& path);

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
  std::shared_ptr<HighFive::File> file_;
};

/// The groups on the way to a path are made as needed.
class ArtifactWriter {
 public:
  explicit ArtifactWriter(const fs::path& path);

  template <class T>
  void write(const std::string& path, const T* values, std::span<const int64_t> shape);
  template <class T>
  void write(const std::string& path, const std::vector<T>& values);
  template <class T>
  void set_attribute(const std::string& name, const T& value);
  /// Copies a group or an array of another artifact.
  void copy(const ArtifactReader& source, const std::string& from, const std::string& to);

  /// Throws if the file could not be written whole.
  void close();

 private:
  void make_parents(const std::string& path);

  std::shared_ptr<HighFive::File> file_;
};

}  // namespace dgprobe::pipeline
