#pragma once

#include <string>
#include <vector>

#include "pipeline/core/files.hpp"
#include "pipeline/stage/declaration.hpp"

namespace dgprobe::pipeline {

/// The stages of one build of the worker. It lets `dgprobe` plan a run and check the cache without
/// starting a worker, and so without loading the numeric libraries.
struct Manifest {
  /// The linker's build ID of the worker. A worker refuses tasks planned for another build, whose
  /// code digests would file its results under the wrong keys.
  std::string build;
  Json versions;  ///< Of the compiler and the libraries.
  std::vector<Declaration> stages;

  static Manifest read(const fs::path& path);
  void write(const fs::path& path) const;
};

}  // namespace dgprobe::pipeline
