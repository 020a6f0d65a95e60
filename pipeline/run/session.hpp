#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>

#include "pipeline/run/worker_pool.hpp"
#include "pipeline/spec/graph.hpp"
#include "pipeline/store/file_digests.hpp"
#include "pipeline/store/store.hpp"

namespace dgprobe::pipeline {

struct RunReport;
struct Session;

/// What a run says of itself differs from run to run, and so cannot be part of a stage's output. A
/// published file with this suffix gets it in the place of the mark.
struct Insert {
  std::string_view suffix;
  std::string_view mark;
  std::string (*text)(const RunReport&, const Session&) = nullptr;

  [[nodiscard]] bool suits(const std::string& path) const {
    return text != nullptr && path.ends_with(suffix);
  }
};

struct RunOptions {
  fs::path worker;
  fs::path store;
  fs::path out;
  int cores = 1;
  int64_t memory = std::numeric_limits<int64_t>::max();  ///< Bytes, for all the workers together.
  std::string device = "cpu";
  /// Those of this machine that the run uses.
  std::vector<Gpu> gpus{};
  std::string executor = "local";
  bool dry_run = false;
  bool show_progress = false;
  Insert insert{};

  // What the store's history knows the run by.
  fs::path experiment{};  ///< Empty for a probe,
  std::string probe{};    ///< which has this instead.
  std::vector<std::string> only{};
  std::string command{};
};

/// What the phases of one run share.
struct Session {
  Session(RunOptions run_options, const Manifest& stages)
      : options(std::move(run_options)),
        manifest(stages),
        store(options.store),
        digests(store.root() / "digests"),
        workers(options.worker, options.gpus) {}

  /// The part of a task that inspecting and running have in common. Files that the tasks take in
  /// turn are their own.
  [[nodiscard]] Json task_for(const Node& node, bool with_own_files = true) const {
    Json task{{"build", manifest.build},  {"stage", node.stage->name}, {"code", node.stage->code},
              {"params", Json::object()}, {"device", node.device},     {"threads", 1}};
    for (const Param& param : node.stage->params) {
      task["params"][param.name] =
          param.each && !with_own_files ? no_files() : node.params.at(param.name);
    }
    if (node.stage->open) task["folder"] = (working_folder / node.where.origin->folder).native();
    return task;
  }

  fs::path working_folder = fs::current_path();
  RunOptions options;
  const Manifest& manifest;
  Store store;
  FileDigests digests;
  /// Facts that are not in the store yet, by key.
  std::map<Digest, Json> inspected;
  /// What the Hub said of each name.
  std::map<std::string, Json> snapshots;
  std::vector<Digest> fact_keys;
  WorkerPool workers;
};

}  // namespace dgprobe::pipeline
