// Which files a shell line names. The line is not run, and its programs are not known, so this errs
// towards naming a file: one too many costs a rerun, and one too few gives a stale result.
#pragma once

#include <map>
#include <string>

#include "pipeline/core/files.hpp"
#include "pipeline/core/json.hpp"

namespace dgprobe::pipeline {

/// It remembers what each word names, since the points of a grid share most of theirs.
class FileFinder {
 public:
  /// The files that are there, by their paths from `folder`, where the line starts. `params` are
  /// the values of its $DG_ variables.
  ///
  /// A name may be a word, a part of one as in `--config=a.yaml`, a pattern, or a module after
  /// `-m`. What the line redirects its output to is left out, and so is an absolute path outside
  /// `folder`. A subfolder counts as one file, unless the line only changes into it.
  std::map<std::string, fs::path> named_by(const std::string& line, const fs::path& folder,
                                           const Json& params = Json::object());

 private:
  using Files = std::map<std::string, fs::path>;

  const Files& named_by_word(const std::string& word, const fs::path& from, const fs::path& folder,
                             bool is_pattern);

  std::map<std::string, Files> known_;
};

/// Whether it is a program's text or configuration, which people edit and commands do not.
bool is_source(const fs::path& file);

}  // namespace dgprobe::pipeline
