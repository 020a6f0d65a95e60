// Puts the files that a command's line names in its key, as if they were among its `files`.
//
// The line may write such a file, as in `--log fit.log`, and then each run would cause the next. So
// a file that a run creates, or that changes during two runs in a row, goes on counting as what it
// was before, for as long as it stays as the run left it. The store keeps both digests, in
// written/. Source files are the exception: one that changes during a run was edited, and the
// worker refuses the result.
#pragma once

#include <map>
#include <string>

#include "pipeline/run/result.hpp"
#include "pipeline/run/session.hpp"
#include "pipeline/spec/shell_line.hpp"

namespace dgprobe::pipeline {

class NamedFiles {
 public:
  /// Adds them to the nodes, with their digests. Those that a run may change are marked
  /// `may_change`.
  NamedFiles(Graph& graph, Session& session);

  /// Call it once the run has written all that it will. Without `results`, any node may have run.
  void note_changes(const Graph& graph, const std::vector<NodeResult>& results);

 private:
  /// Either is empty for a file that is not there.
  struct Seen {
    Digest content;
    Digest counts_as;
    bool may_change = false;
  };

  [[nodiscard]] std::map<std::string, fs::path> files_of(const Node& node,
                                                         FileFinder& finder) const;
  [[nodiscard]] fs::path note_for(const fs::path& file) const;
  [[nodiscard]] bool is_in_out(const fs::path& file) const;
  Digest content_of(const fs::path& file);
  Digest content_of(const fs::path& file, uintmax_t largest_read);
  Digest content_of_folder(const fs::path& folder);
  Seen& look_at(const fs::path& file);
  void note_change(const fs::path& file);

  Session& session_;
  /// Before the run, by canonical path.
  std::map<fs::path, Seen> seen_;
};

}  // namespace dgprobe::pipeline
