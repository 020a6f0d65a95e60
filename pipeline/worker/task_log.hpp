#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "pipeline/core/files.hpp"

namespace dgprobe::pipeline {

/// While it lives, standard output and error go to the file, which stays only if it is not empty.
class TaskLog {
 public:
  explicit TaskLog(fs::path path)
      : path_(std::move(path)), file_(path_, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND) {
    redirect(file_);
  }
  TaskLog(const TaskLog&) = delete;
  TaskLog& operator=(const TaskLog&) = delete;
  ~TaskLog() {
    redirect(before_);
    if (lseek(file_.get(), 0, SEEK_END) == 0) unlink(path_.c_str());
  }

 private:
  static void redirect(const Descriptor& to) {
    std::ignore = std::fflush(stdout);
    dup2(to.get(), STDOUT_FILENO);
    dup2(to.get(), STDERR_FILENO);
  }

  fs::path path_;
  Descriptor file_;
  Descriptor before_{fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
};

}  // namespace dgprobe::pipeline
