#pragma once

#include <string_view>

#include "pipeline/core/files.hpp"

namespace dgprobe::pipeline {

/// Where some bytes are.
struct Extent {
  std::string path;
  int64_t offset = 0;
  int64_t size = 0;  ///< 0 for the whole file.
};

/// Writes small items back to back, into files in a folder.
class Packs {
 public:
  explicit Packs(fs::path folder) : folder_(std::move(folder)) {}

  Extent add(std::string_view item);
  /// Writes what has been added. Later items go into another file.
  void close();

 private:
  fs::path folder_;
  std::string path_;
  std::string bytes_;
  int files_ = 0;
};

}  // namespace dgprobe::pipeline
