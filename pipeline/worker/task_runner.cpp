#include "pipeline/worker/task_runner.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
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
using Cause = Outcome::Cause;
using enum Outcome::State;

/// A quicker task is cheaper to compute again after a power cut than to flush.
constexpr double kSecondsWorthFlushing = 0.1;
/// So is one that made its objects more quickly than this, as that is about what flushing one
/// takes.
constexpr double kSecondsForObject = 0.01;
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
      if (!file.contains("may_change") && !digests().matches(path, file.at("digest")))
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

Outcome inspect(const Json& task, const Runtime& runtime) {
  const Stage& stage = find_stage(task);
  const Context context(task, {}, {}, {});
  Json facts;
  runtime.around(context, [&] { facts = stage.inspect(context); });
  check_files_are_unchanged(stage, task.at("params"));
  return {.state = done, .facts = facts};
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
  for (const char* field : {"build", "key", "store", "others"}) provenance.erase(field);
  const fs::path root = to_plain(task.at("store"));
  change_paths(provenance, [&](const fs::path& path) {
    return path.lexically_normal().lexically_relative(root.lexically_normal());
  });
  static const Json versions = runtime.versions();
  provenance.update({{"finished", timestamp()}, {"versions", versions}});
  return provenance;
}

/// What this process has used, with the programs that it has run to their end.
double cpu_seconds() {
  double seconds = 0;
  for (const int who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime})
      seconds += static_cast<double>(time.tv_sec) + (1e-6 * static_cast<double>(time.tv_usec));
  }
  return seconds;
}

/// The i-th of n nearly equal shares.
Usage share_of(Usage usage, int64_t i, int64_t n) {
  for (int64_t* count : {&usage.forward, &usage.tangent, &usage.adjoint}) *count = (*count + i) / n;
  for (double* amount : {&usage.seconds, &usage.core_seconds, &usage.operations})
    *amount /= static_cast<double>(n);
  return usage;
}

Outcome to_error(const std::exception& error) {
  Outcome outcome = Outcome::failure(error.what());
  if (dynamic_cast<const ItemError*>(&error) != nullptr) outcome.cause = Cause::item;
  if (dynamic_cast<const InputError*>(&error) != nullptr) outcome.cause = Cause::bad_input;
  return outcome;
}

/// The tasks of one request, which are of one node.
class Batch {
 public:
  Batch(const Json& first, const Runtime& runtime, const std::function<void(double)>& progress)
      : stage_(find_stage(first)),
        store_(first.at("store").get<std::string>()),
        runtime_(runtime),
        progress_(progress) {}

  void add(const Json& task, bool waits) {
    const Digest key = task.at("key");
    Lock claim = waits ? store_.claim(key) : store_.try_claim(key);
    const std::optional<Output> found =
        claim && !task.contains("compare") ? find_cached(key, store_, digests()) : std::nullopt;
    if (!claim) {
      replies_[key] = {.state = busy};
    } else if (found) {
      replies_[key] = {.state = cached, .output = *found};
    } else if (!inputs_are_whole(task)) {
      replies_[key] = Outcome::failure("an input in the store is damaged", Cause::damaged_input);
    } else {
      claims_.push_back(std::move(claim));
      tasks_.push_back(&task);
    }
  }

  /// The replies, by key.
  std::map<Digest, Outcome> run() && {
    if (!tasks_.empty()) attempt(tasks_);
    return std::move(replies_);
  }

 private:
  using Tasks = std::span<const Json* const>;

  /// If a batch fails, each task runs alone, so that one item does not cost the others.
  void attempt(Tasks tasks) {
    {
      std::vector<ScratchFolder> scratch;
      scratch.reserve(tasks.size());
      try {
        for (const Json* task : tasks)
          scratch.push_back(ScratchFolder::at(store_.scratch(task->at("key"))));
        compute(tasks);
        return;
      } catch (const std::exception& error) {
        // Before the scratch folder goes, and takes the evidence along.
        if (tasks.size() == 1) replies_[to_plain(tasks[0]->at("key"))] = diagnose(*tasks[0], error);
      }
    }
    for (size_t i = 0; tasks.size() > 1 && i < tasks.size(); ++i) attempt(tasks.subspan(i, 1));
  }

  [[nodiscard]] Outcome diagnose(const Json& task, const std::exception& error) const {
    if (fs::space(store_.root()).available < kLeastFreeBytes)
      return Outcome::failure(
          fmt::format("the disk with the store {} is full; make room, or run `dgprobe gc`",
                      store_.root().string()));
    if (!inputs_are_whole(task)) return Outcome::failure(error.what(), Cause::damaged_input);
    return to_error(error);
  }

  void compute(Tasks tasks) {
    const Clock::time_point start = Clock::now();
    const double cpu_at_start = cpu_seconds();
    const Log log(store_.log(tasks[0]->at("key")));
    std::vector<Context> contexts;
    contexts.reserve(tasks.size());
    for (const Json* task : tasks)
      contexts.emplace_back(*task, store_.scratch(task->at("key")),
                            store_.checkpoint(task->at("key")), progress_);
    Usage usage = runtime_.around(contexts.front(), [&] { stage_.run(contexts); });
    usage.tasks = 1;
    usage.seconds = std::chrono::duration<double>(Clock::now() - start).count();
    usage.core_seconds = cpu_seconds() - cpu_at_start;
    usage.peak_memory = peak_memory();
    for (int64_t i = 0; i < std::ssize(tasks); ++i)
      keep(*tasks[i], contexts[i].finish(), share_of(usage, i, std::ssize(tasks)), tasks.size());
  }

  void keep(const Json& task, const Products& products, Usage usage, size_t together) {
    if (stage_.declaration.open) usage.peak_memory = products.programs_peak;
    check_files_are_unchanged(stage_, task.at("params"));
    if (!inputs_are_whole(task))
      throw std::runtime_error("an input changed while it was being read");
    Output output{.items = {},
                  .files = {},
                  .text = products.text,
                  .usage = usage,
                  .left_out = products.left_out};
    std::vector<std::pair<fs::path, fs::path>> moves;
    for (const InputFile& item : products.items) {
      output.items.push_back({.name = item.name, .digest = digest_of_file(item.path)});
      moves.emplace_back(item.path, store_.item_path(output.items.back().digest));
    }
    for (const InputFile& file : products.files) {
      output.files.push_back({.name = file.name, .digest = digest_of_file(file.path)});
      moves.emplace_back(file.path, store_.file_path(output.files.back().digest));
    }
    const Digest key = task.at("key");
    if (!task.contains("compare")) {
      Json provenance = provenance_of(task, runtime_);
      if (together > 1) provenance["together"] = together;
      store_.add(key, moves, output, provenance,
                 usage.seconds >= std::max(kSecondsWorthFlushing,
                                           kSecondsForObject * static_cast<double>(moves.size())));
    }
    fs::remove(store_.checkpoint(key));
    replies_[key] = {.state = done, .output = output};
  }

  const Stage& stage_;
  Store store_;
  const Runtime& runtime_;
  const std::function<void(double)>& progress_;
  std::vector<Lock> claims_;
  std::vector<const Json*> tasks_;
  std::map<Digest, Outcome> replies_;
};

Answer run(const Json& task, const Runtime& runtime, const std::function<void(double)>& progress,
           bool waits) {
  Batch batch(task, runtime, progress);
  batch.add(task, waits);
  // Waiting for one claim while holding another could deadlock.
  if (task.contains("others")) {
    for (const Json& other : task["others"]) batch.add(other, /*waits=*/false);
  }
  Answer reply{.others = std::move(batch).run()};
  reply.outcome = std::move(reply.others.extract(to_plain(task.at("key"))).mapped());
  return reply;
}

}  // namespace

Answer answer(const Json& task, const Runtime& runtime, const std::function<void(double)>& progress,
              bool waits) try {
  if (task.contains("facts")) return {.outcome = inspect(task, runtime)};
  if (!task.contains("describe")) return run(task, runtime, progress, waits);
  Answer reply{.outcome = {.state = done}};
  reply.outcome.output.text = ArtifactReader(to_plain(task["describe"])).describe();
  return reply;
} catch (const std::exception& error) {
  return {.outcome = to_error(error)};
}

}  // namespace dgprobe::pipeline
