#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/probe.hpp"
#include "pipeline/store/gc.hpp"

namespace dgprobe::pipeline {

struct Arguments {
  std::string command;
  RunOptions run;
  ProbeOptions probe;
  GcOptions gc;
  std::vector<std::string> assignments;
  /// What `show`, `diff` or `stages` is asked about.
  std::vector<std::string> names;
  std::string in_run;
  std::string language = "dot";
  bool expanded = false;
  bool recompute = false;
  bool json = false;
};

/// Nothing if only help or the version was asked for, which it prints. Throws InputError for bad
/// usage.
std::optional<Arguments> parse_arguments(int argc, char** argv);

}  // namespace dgprobe::pipeline
