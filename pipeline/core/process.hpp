#pragma once

#include <string>
#include <vector>

#include "pipeline/core/files.hpp"

namespace dgprobe::pipeline {

/// What is returned of a program's output. The rest goes where this process's own does.
enum class Capture : std::uint8_t { nothing, output, output_and_errors };

struct Command {
  /// The program, which is looked for on PATH, and its arguments. No shell reads them.
  std::vector<std::string> words;
  fs::path folder{};
  /// NAME=value. These replace this process's own, and none that starts with DG_ is passed on.
  std::vector<std::string> environment{};
  /// Nor is any passed on that starts with one of these.
  std::vector<std::string> withheld{};
  Capture capture = Capture::output;
  /// It hands its environment to processes that must outlive this one, as sbatch does to a job.
  bool delegates = false;
};

struct Finished {
  int status = 0;  ///< As wait(2) gives it, and so 0 for success.
  std::string output;
  /// It left a process running in the background. One that made a session of its own, as a daemon
  /// does, is not counted.
  bool unfinished = false;
  /// The most bytes that one of its processes held. Linux starts this at the caller's own peak.
  int64_t peak_memory = 0;
};

/// Runs it to its end, with no input. However this process dies, the program and all that it has
/// started die too. Throws std::system_error if it cannot be started.
Finished run_command(Command command);

/// "exited with status 3", or "died: Killed".
std::string describe_status(int status);

}  // namespace dgprobe::pipeline
