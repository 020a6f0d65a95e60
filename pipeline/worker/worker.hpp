#pragma once

#include <functional>
#include <span>
#include <string>

#include "pipeline/stage/context.hpp"
#include "pipeline/store/usage.hpp"

namespace dgprobe::pipeline {

/// What the program that holds the stages adds to the engine.
struct Runtime {
  /// The numeric libraries and the compiler. They are part of every code digest.
  Json (*versions)();
  /// The file with `main`, relative to the source root. It and what it includes from its own
  /// folder are part of every code digest. That folder is checked for sources that none covers.
  const char* source;
  /// Sets the process up for a task, calls `work`, and returns its passes and operations.
  Usage (*around)(const Context&, const std::function<void()>& work);
};

/// The `main` of a worker. With `--manifest SOURCE_ROOT FILE` it writes the manifest of the stages
/// that are linked in. With `--tasks FILE` it runs a Slurm job's. With no arguments it runs
/// tasks until the driver hangs up.
int worker_main(std::span<char*> arguments, const Runtime& runtime);

}  // namespace dgprobe::pipeline
