#pragma once

#include <stdexcept>

namespace dgprobe::pipeline {

/// The user pressed Ctrl-C, or the process was told to end.
class Interrupted : public std::runtime_error {
 public:
  explicit Interrupted(int number) : std::runtime_error("interrupted"), signal(number) {}
  int signal;
};

/// From now on there is something to clean up, so SIGINT and SIGTERM are only noted.
void defer_interrupts();
void throw_if_interrupted();

}  // namespace dgprobe::pipeline
