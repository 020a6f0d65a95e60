#include "pipeline/worker/task_runner.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "pipeline/core/memory.hpp"
#include "pipeline/core/units.hpp"
#include "pipeline/stage/stage.hpp"
#include "pipeline/store/file_digests.hpp"
#include "pipeline/store/key.hpp"
#include "pipeline/store/store.hpp"
#include "pipeline/worker/build_id.hpp"

namespace dgprobe::pipeline {
namespace {

using Clock = std::chrono::steady_clock;

/// A quicker task is cheaper to compute again after a power cut than to flush.
constexpr double kSecondsWorthFlushing = 0.1;
constexpr uintmax_t kLeastFreeBytes = 1 << 20;

const Stage& find_stage(const Json& task) {
  if (task.at("build") != build_id()) {
    throw std::runtime_error("the worker was rebuilt after this run was planned; run again");
  }
  return **std::ranges::find(Stage::all(), task.at("stage").get<std::string>(),
                             [](const Stage* stage) { return stage->declaration.name; });
}

/// This process's, so that a model is not read again for each task.
FileDigests& digests() {
  static FileDigests known({});
  return known;
}

/// The key was made from the files as they were when the run began.
void check_files_are_unchanged(const Stage& stage, const Json& params) {
  for (const Param& param : stage.declaration.params) {
    if (!param.is_path()) continue;
    for (const Json& file : params.at(param.name).at("files")) {
      const std::string path = file.at("path");
      if (!digests().matches(path, file.at("digest")))
        throw std::runtime_error(path + " changed during the run; run again");
    }
  }
}

/// Deletes those that are not, so that the driver computes them again.
bool inputs_are_whole(const Json& task) {
  bool whole = true;
  for (const Json& items : task.at("inputs")) {
    for (const Json& item : items) {
      const std::string path = item.at("path");
      if (digests().matches(path, item.at("digest"))) continue;
      fs::remove(path);
      whole = false;
    }
  }
  return whole;
}

Json inspect(const Json& task, const Runtime& runtime) {
  const Stage& stage = find_stage(task);
  const Context context(task, {}, {}, {});
  Json facts;
  runtime.around(context, [&] { facts = stage.inspect(context); });
  check_files_are_unchanged(stage, task.at("params"));
  return {{"facts", facts}};
}

/// While it lives, standard output and error go to the file, which stays only if it is not empty.
class Log {
 public:
  explicit Log(fs::path path)
      : path_(std::move(path)), file_(path_, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND) {
    redirect(file_);
  }
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log() {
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

Json provenance_of(const Json& task, const Runtime& runtime) {
  Json provenance = task;
  for (const char* field : {"build", "key", "store"}) provenance.erase(field);
  const fs::path root = to_plain(task.at("store"));
  change_paths(provenance, [&](const fs::path& path) {
    return path.lexically_normal().lexically_relative(root.lexically_normal());
  });
  static const Json versions = runtime.versions();
  provenance.update({{"finished", timestamp()}, {"versions", versions}});
  return provenance;
}

/// The caller has claimed the key.
Json compute(const Json& task, const Store& store, const Runtime& runtime,
             const std::function<void(double)>& progress) {
  const Stage& stage = find_stage(task);
  const Digest key = task.at("key");
  const Clock::time_point start = Clock::now();
  const Log log(store.log(key));
  Context context(task, store.scratch(key), store.checkpoint(key), progress);
  Output output;
  output.usage = runtime.around(context, [&] { stage.run(context); });
  check_files_are_unchanged(stage, task.at("params"));
  if (!inputs_are_whole(task)) throw std::runtime_error("an input changed while it was being read");

  const Products products = context.finish();
  std::vector<std::pair<fs::path, fs::path>> moves;
  for (const auto& [name, path] : products.items) {
    output.items.push_back({.name = name, .digest = digest_of_file(path)});
    moves.emplace_back(path, store.item_path(output.items.back().digest));
  }
  for (const auto& [name, path] : products.files) {
    output.files.push_back({.name = name, .digest = digest_of_file(path)});
    moves.emplace_back(path, store.file_path(output.files.back().digest));
  }
  output.text = products.text;
  output.usage.tasks = 1;
  output.usage.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  output.usage.core_seconds = output.usage.seconds * context.threads();
  output.usage.peak_memory = stage.declaration.open ? 0 : peak_memory();
  if (!task.contains("compare"))
    store.add(key, moves, output, provenance_of(task, runtime),
              output.usage.seconds >= kSecondsWorthFlushing);
  fs::remove(store.checkpoint(key));
  return {{"output", output}};
}

Json run(const Json& task, const Runtime& runtime, const std::function<void(double)>& progress,
         bool waits) {
  const Store store(task.at("store").get<std::string>());
  const Digest key = task.at("key");
  const Lock claim = waits ? store.claim(key) : store.try_claim(key);
  if (!claim) return {{"busy", true}};
  if (!task.contains("compare")) {
    if (const std::optional<Output> output = find_cached(key, store, digests()))
      return {{"output", *output}, {"cached", true}};
  }
  if (!inputs_are_whole(task))
    return {{"error", "an input in the store is damaged"}, {"damaged", true}};

  const ScratchFolder scratch = ScratchFolder::at(store.scratch(key));
  try {
    return compute(task, store, runtime, progress);
  } catch (const std::exception& error) {
    // Before the scratch folder goes, and takes the evidence along.
    if (fs::space(store.root()).available < kLeastFreeBytes)
      throw std::runtime_error(
          fmt::format("the disk with the store {} is full; make room, or run `dgprobe gc`",
                      store.root().string()));
    if (!inputs_are_whole(task)) return {{"error", error.what()}, {"damaged", true}};
    throw;
  }
}

}  // namespace

Json answer(const Json& task, const Runtime& runtime, const std::function<void(double)>& progress,
            bool waits) try {
  if (task.contains("describe"))
    return {{"text", ArtifactReader(to_plain(task["describe"])).describe()}};
  return task.contains("facts") ? inspect(task, runtime) : run(task, runtime, progress, waits);
} catch (const InputError& error) {
  return {{"error", error.what()}, {"bad_input", true}};
} catch (const std::exception& error) {
  return {{"error", error.what()}};
}

}  // namespace dgprobe::pipeline
