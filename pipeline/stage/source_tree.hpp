// A stage's code digest covers the sources that it can reach: its own file, each header that those
// include in quotes, and the .cpp file beside each such header. So the rule for the code base is
// that `x.cpp` defines only what `x.hpp` declares. `unreached` finds the files that have no such
// header, and the build stops on them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "pipeline/core/digest.hpp"

namespace dgprobe::pipeline {

/// Files are named relative to the root, as the include lines name them.
class SourceTree {
 public:
  explicit SourceTree(fs::path root) : root_(std::move(root)) {}

  std::set<std::string> reachable_from(const std::string& file);
  Digest digest(const std::set<std::string>& files);
  /// The .cpp files under `folder` that no call above has read.
  [[nodiscard]] std::vector<std::string> unreached(const std::string& folder) const;

 private:
  struct Source {
    Digest digest;
    std::vector<std::string> uses;
  };
  const Source& source(const std::string& file);

  fs::path root_;
  std::map<std::string, Source> sources_;
};

}  // namespace dgprobe::pipeline
