#include "pipeline/worker/worker.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "pipeline/core/memory.hpp"
#include "pipeline/core/shared_files.hpp"
#include "pipeline/stage/manifest.hpp"
#include "pipeline/stage/source_tree.hpp"
#include "pipeline/stage/stage.hpp"
#include "pipeline/worker/build_id.hpp"
#include "pipeline/worker/job_files.hpp"
#include "pipeline/worker/protocol.hpp"
#include "pipeline/worker/task_runner.hpp"

namespace dgprobe::pipeline {
namespace {

using Clock = std::chrono::steady_clock;

void write_manifest(const Runtime& runtime, const fs::path& root, const fs::path& path) {
  SourceTree sources(root);
  const std::string folder = fs::path(runtime.source).parent_path().string();
  std::set<std::string> shared = sources.reachable_from(runtime.source);
  std::erase_if(shared, [&](const std::string& file) { return !file.starts_with(folder); });

  Manifest manifest{.build = build_id(), .versions = runtime.versions(), .stages = {}};
  for (const Stage* stage : Stage::all()) {
    Declaration& declaration = manifest.stages.emplace_back(stage->declaration);
    // What a user's command gives depends on nothing of ours but the few lines that start it.
    if (declaration.open) {
      declaration.code = sources.digest({declaration.source});
      continue;
    }
    std::set<std::string> files = sources.reachable_from(declaration.source);
    files.insert_range(shared);
    declaration.code = digest_of(sources.digest(files) + to_line(runtime.versions()));
  }
  const auto unreached = sources.unreached(folder);
  if (!unreached.empty()) {
    throw std::runtime_error(
        fmt::format("no stage's code digest covers {}: a .cpp file must define a stage, or sit "
                    "beside the header of the same name that a stage includes",
                    fmt::join(unreached, ", ")));
  }
  std::ranges::sort(manifest.stages, {}, &Declaration::name);
  manifest.write(path);
}

void serve(const Runtime& runtime) {
  fcntl(kWorkerSocket, F_SETFD, FD_CLOEXEC);
  Channel driver(kWorkerSocket);
  int64_t resident = release_memory();
  while (const std::optional<Json> task = driver.receive()) {
    const auto progress = [&, last = Clock::now()](double fraction) mutable {
      if (Clock::now() - last < std::chrono::milliseconds(200)) return;
      last = Clock::now();
      driver.send(Answer{.outcome = {.state = Outcome::State::running, .fraction = fraction}});
    };
    Answer reply = answer(*task, runtime, progress, /*waits=*/false);
    // A command's memory is its own.
    if (!task->contains("folder")) resident = release_memory();
    reply.resident = resident;
    driver.send(reply);
  }
}

/// Other machines wrote them, and one that this machine cannot see would be taken as damaged.
void wait_for_inputs(const Json& task) {
  for (const Json& items : task.value("inputs", Json())) {
    for (const Json& item : items) {
      if (!wait_until_visible(to_plain(item.at("path")))) return;
    }
  }
  for (const Json& other : task.value("others", Json())) wait_for_inputs(other);
}

/// A job that Slurm has started again passes over what it had answered.
void run_job(const Runtime& runtime, const fs::path& file) {
  JobFiles files(file);
  for (const Json& task : files.tasks()) {
    if (files.replies().contains(task.at("key"))) continue;
    wait_for_inputs(task);
    const Answer message = answer(task, runtime, [](double) {}, /*waits=*/true);
    // Slurm ends a job by signalling each of its processes, and a command may get it before we do.
    if (message.outcome.is(Outcome::State::failed))
      std::this_thread::sleep_for(std::chrono::seconds(1));
    files.reply(task.at("key"), message);
    release_memory();
  }
}

}  // namespace

int worker_main(std::span<char*> arguments, const Runtime& runtime) try {
  if (arguments.size() == 1) {
    serve(runtime);
  } else if (arguments.size() == 3 && std::string_view(arguments[1]) == "--tasks") {
    run_job(runtime, arguments[2]);
  } else if (arguments.size() == 4 && std::string_view(arguments[1]) == "--manifest") {
    write_manifest(runtime, arguments[2], arguments[3]);
  } else {
    throw std::runtime_error("dgprobe starts this program; usage: [--manifest SOURCE_ROOT FILE]");
  }
  return 0;
} catch (const std::exception& error) {
  fmt::println(stderr, "dgprobe worker: {}", error.what());
  return 1;
}

}  // namespace dgprobe::pipeline
