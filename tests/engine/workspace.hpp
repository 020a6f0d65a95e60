#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "pipeline/core/error.hpp"
#include "pipeline/run/run.hpp"

namespace dgprobe::pipeline {

/// A folder of its own for each test, with the toy stages.
class Workspace : public testing::Test {
 protected:
  [[nodiscard]] fs::path path(const std::string& name) const { return folder.path() / name; }
  void write(const std::string& name, const std::string& text) const {
    write_atomically(path(name), text);
  }

  [[nodiscard]] Graph plan(const std::string& yaml,
                           const std::vector<std::string>& assignments = {}) const {
    write("test.yaml", yaml);
    Experiment experiment = Experiment::read({path("test.yaml")}, path("library"));
    for (const std::string& assignment : assignments) experiment.set(assignment);
    return build_graph(std::move(experiment), manifest);
  }

  RunReport run(const std::string& yaml, const std::vector<std::string>& assignments = {}) {
    Session session(options, manifest);
    return last = run_graph(plan(yaml, assignments), session);
  }

  /// The message with which the experiment is refused.
  std::string refusal(const std::string& yaml, const std::vector<std::string>& assignments = {}) {
    try {
      run(yaml, assignments);
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  }

  /// The nodes of the last run that ended in `state`.
  [[nodiscard]] std::vector<std::string> nodes(State state) const {
    std::vector<std::string> names;
    for (size_t i = 0; i < last.graph.size(); ++i) {
      if (last.results[i].state == state) names.push_back(last.graph[i].name);
    }
    return names;
  }

  ScratchFolder folder{fs::temp_directory_path()};
  Manifest manifest = Manifest::read(TOY_WORKER ".json");
  RunOptions options{.worker = TOY_WORKER,
                     .store = path("store"),
                     .out = path("out"),
                     .cores = 2,
                     .experiment = path("test.yaml")};
  RunReport last;
};

}  // namespace dgprobe::pipeline
