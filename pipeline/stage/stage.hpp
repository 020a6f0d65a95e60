#pragma once

#include <functional>
#include <source_location>
#include <span>
#include <string>
#include <vector>

#include "pipeline/core/error.hpp"
#include "pipeline/stage/context.hpp"
#include "pipeline/stage/declaration.hpp"

namespace dgprobe::pipeline {

/// Defining a `const Stage` at namespace scope adds it to the worker that it is linked into.
class Stage {
 public:
  using Run = void (*)(Context&);
  /// Computes several items of one node together, each of which still has its own key.
  using RunBatch = void (*)(std::span<Context>);
  /// Called while the graph is validated, before any node runs. It throws InputError for input
  /// that `Run` would refuse, and returns facts about the output for the nodes that use it.
  /// The engine reads `items`, `passes`, `on_device`, `needs` (the Needs of a task that makes or
  /// takes this output), `fixes` (why, by name, their parameters must keep their defaults), and any
  /// that a parameter's `below` names.
  using Inspect = Json (*)(const Context&);

  Stage(Declaration declared, Run run_stage, Inspect inspect_stage = nullptr,
        std::source_location where = std::source_location::current());
  Stage(Declaration declared, RunBatch run_batch, Inspect inspect_stage = nullptr,
        std::source_location where = std::source_location::current());
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() = default;

  static const std::vector<const Stage*>& all();

  Declaration declaration;
  std::function<void(std::span<Context>)> run;
  Inspect inspect;
};

}  // namespace dgprobe::pipeline
