// A batch job is a worker that has files in place of a socket. FILE holds its tasks, one on each
// line, and it appends a line [key, reply] to FILE.replies for each.
//
// The driver makes both before the job starts. So neither side looks for a name before it exists,
// which NFS would remember.
#pragma once

#include <map>
#include <vector>

#include "pipeline/core/digest.hpp"
#include "pipeline/core/files.hpp"
#include "pipeline/worker/answer.hpp"

namespace dgprobe::pipeline {

class JobFiles {
 public:
  explicit JobFiles(fs::path file)
      : file_(std::move(file)), replies_file_(file_.string() + ".replies") {}

  void create(const std::vector<const Json*>& tasks) const;
  /// Waits for the file to show on this machine.
  [[nodiscard]] std::vector<Json> tasks() const;
  void reply(const Digest& key, const Answer& message) const;
  /// Those so far, by key.
  const std::map<Digest, Answer>& replies();

 private:
  fs::path file_;
  fs::path replies_file_;
  size_t bytes_read_ = 0;
  std::map<Digest, Answer> replies_;
};

}  // namespace dgprobe::pipeline
