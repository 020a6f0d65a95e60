#pragma once

#include <string>
#include <vector>

#include "pipeline/core/files.hpp"

namespace dgprobe::pipeline {

struct Command {
  /// The program, which is looked for on PATH, and its arguments. No shell reads them.
  std::vector<std::string> words;
  fs::path folder{};
  /// NAME=value, beside this process's own.
  std::vector<std::string> environment{};
  /// Whether standard error is captured too, and not passed on.
  bool with_errors = false;
};

struct Finished {
  int status = 0;  ///< As wait(2) gives it, and so 0 for success.
  std::string output;
};

/// Runs it to its end. It dies with this process.
Finished run_command(const Command& command);

/// "exited with status 3", or "died: Killed".
std::string describe_status(int status);

}  // namespace dgprobe::pipeline
