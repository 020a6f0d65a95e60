#include "pipeline/worker/batch.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <ranges>

#include "pipeline/core/memory.hpp"
#include "pipeline/core/units.hpp"
#include "pipeline/store/batches.hpp"
#include "pipeline/store/key.hpp"
#include "pipeline/worker/protocol.hpp"
#include "pipeline/worker/task_checks.hpp"
#include "pipeline/worker/task_log.hpp"

namespace dgprobe::pipeline {
namespace {

using Clock = std::chrono::steady_clock;
using Cause = Outcome::Cause;
using Moves = std::vector<std::pair<fs::path, fs::path>>;
using enum Outcome::State;

/// A quicker task is cheaper to compute again after a power cut than to flush.
constexpr double kSecondsWorthFlushing = 0.1;
/// So is one that made its objects more quickly than this, as that is about what flushing one
/// takes.
constexpr double kSecondsForObject = 0.01;
/// Tasks that share a record are stored once they have taken this long, so a kill loses little.
constexpr double kMostSecondsUnstored = 10;
constexpr uintmax_t kLeastFreeBytes = 1 << 20;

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

/// A worker keeps the last family's, and so reads each record once.
const Batches& batches_of(const Store& store, const Digest& family) {
  static std::optional<Batches> batches;
  if (!batches || batches->family() != family) batches.emplace(store, family);
  batches->read(batches->list_new());
  return *batches;
}

Digest key_in(const Json* task) { return task->at("key"); }
bool is_computed(const Json* task) { return task->contains("packed"); }

void unpack(Context& context) {
  context.for_each_input(kPackedInput,
                         [&](const InputItem& item) { context.output().unpack(item.open()); });
}

/// The same output, with these files in the place of its packed items.
Output with_files(Output output, const std::vector<Object>& files) {
  auto file = files.begin();
  for (Object& item : output.items) {
    if (item.is_packed())
      item = {.name = item.name, .digest = (file++)->digest, .content = item.content};
  }
  output.batch.clear();
  return output;
}

class Batch {
 public:
  Batch(const Json& request, const Runtime& runtime, const std::function<void(double)>& progress)
      : request_(request),
        stage_(find_stage(request)),
        store_(request.at("store").get<std::string>()),
        runtime_(runtime),
        progress_(progress) {}

  Answer run(bool waits) && {
    std::vector<const Json*> tasks{&request_};
    if (const auto others = request_.find("others"); others != request_.end())
      for (const Json& other : *others) tasks.push_back(&other);
    request_.contains("family") ? claim_together(tasks, waits) : claim_each(tasks, waits);

    for (const auto group : tasks_ | std::views::chunk(request_.value("group", 1))) {
      attempt(group);
      done_ += group.size();
      if (!packs_ || unstored_seconds_ >= kMostSecondsUnstored) store();
      if (done_ < tasks_.size()) report(0, 0);
    }
    store();
    if (auto first = answer_.others.extract(key_in(&request_)))
      answer_.outcome = std::move(first.mapped());
    return std::move(answer_);
  }

 private:
  using Tasks = std::span<const Json* const>;

  /// What a task has made, before it is in the store.
  struct Made {
    const Json* task;
    Products products;
    Usage usage;
    /// It may not round as it would alone.
    bool is_together;
  };

  /// Waiting for one claim while holding another could deadlock, so only the first may wait.
  void claim_each(Tasks tasks, bool waits) {
    for (const Json* task : tasks) {
      const Digest key = key_in(task);
      Lock lock = waits && task == &request_ ? store_.claim(key) : store_.try_claim(key);
      if (!lock) continue;
      std::optional<Output> found =
          request_.contains("compare") ? std::nullopt : find_cached(key, store_, known_digests());
      if (is_computed(task)) found.reset();
      if (!take(task, std::move(found))) continue;
      claims_.push_back(std::move(lock));
      scratch_.push_back(ScratchFolder::at(store_.scratch(key)));
    }
  }

  /// One claim stands for all. Runs that cut a node's tasks alike then share the work.
  void claim_together(Tasks tasks, bool waits) {
    const Digest name = digest_of("batch " + key_in(&request_));
    Lock lock = waits ? store_.claim(name) : store_.try_claim(name);
    if (!lock) return;
    claims_.push_back(std::move(lock));
    packs_.emplace(scratch_.emplace_back(ScratchFolder::at(store_.scratch(name))).path());
    const Digest family = request_["family"];
    const Batches& batches = batches_of(store_, family);
    for (const Json* task : tasks) take(task, batches.find(key_in(task), known_digests()));
  }

  /// False if there is nothing to compute.
  bool take(const Json* task, std::optional<Output> found) {
    if (found) answer_.others[key_in(task)] = {.state = cached, .output = std::move(*found)};
    if (!found) tasks_.push_back(task);
    return !found;
  }

  void report(double fraction, size_t of_tasks) const {
    progress_((static_cast<double>(done_) + (fraction * static_cast<double>(of_tasks))) /
              static_cast<double>(tasks_.size()));
  }

  [[nodiscard]] bool has_whole_inputs(Tasks tasks) const {
    // The request's own inputs include those that all its tasks have.
    std::vector all{&request_};
    all.append_range(tasks);
    return inputs_are_whole(all);
  }

  /// If a group fails, each task runs alone, so that one item does not cost the others.
  void attempt(Tasks tasks) {
    if (tasks.size() == 1 || std::ranges::none_of(tasks, is_computed)) {
      try {
        compute(tasks);
        return;
      } catch (const std::exception& error) {
        if (tasks.size() == 1) answer_.others[key_in(tasks[0])] = diagnose(tasks, error);
      }
    }
    for (size_t i = 0; tasks.size() > 1 && i < tasks.size(); ++i) attempt(tasks.subspan(i, 1));
  }

  [[nodiscard]] Outcome diagnose(Tasks tasks, const std::exception& error) const {
    if (fs::space(store_.root()).available < kLeastFreeBytes)
      return Outcome::failure(
          fmt::format("the disk with the store {} is full; make room, or run `dgprobe gc`",
                      store_.root().string()));
    if (!has_whole_inputs(tasks)) return Outcome::failure(error.what(), Cause::damaged_input);
    return to_error(error);
  }

  void compute(Tasks tasks) {
    if (!has_whole_inputs(tasks)) throw std::runtime_error("an input in the store is damaged");
    const Clock::time_point start = Clock::now();
    const double cpu_at_start = cpu_seconds();
    const TaskLog log(store_.log(key_in(tasks[0])));
    std::vector<Context> contexts;
    contexts.reserve(tasks.size());
    for (const Json* task : tasks) {
      contexts.emplace_back(
          request_, *task,
          Context::Places{.scratch = packs_ ? scratch_[0].path() : store_.scratch(key_in(task)),
                          .checkpoint = store_.checkpoint(key_in(task)),
                          .packs = packs_ ? &*packs_ : nullptr},
          [this, count = tasks.size()](double fraction) { report(fraction, count); });
    }
    Usage usage = runtime_.around(contexts.front(), [&] {
      is_computed(tasks[0]) ? unpack(contexts.front()) : stage_.run(contexts);
    });
    std::vector<Products> products;
    products.reserve(tasks.size());
    for (Context& context : contexts) products.push_back(context.finish());
    usage.tasks = std::ssize(tasks);
    usage.seconds = std::chrono::duration<double>(Clock::now() - start).count();
    usage.core_seconds = cpu_seconds() - cpu_at_start;

    for (const Json* task : tasks) check_files_are_unchanged(stage_, request_, *task);
    if (!has_whole_inputs(tasks))
      throw std::runtime_error("an input changed while it was being read");
    unstored_seconds_ += usage.seconds;
    for (int64_t i = 0; i < usage.tasks; ++i) {
      made_.push_back({.task = tasks[i],
                       .products = std::move(products[i]),
                       .usage = usage.share(i, usage.tasks),
                       .is_together = tasks.size() > 1 || is_computed(tasks[i])});
    }
  }

  void store() {
    std::vector<Made> all = std::exchange(made_, {});
    if (all.empty()) return;
    unstored_seconds_ = 0;
    try {
      if (packs_) packs_->close();
      const int64_t peak = peak_memory();
      BatchRecord record;
      Moves moves;
      for (Made& made : all) {
        const Digest key = key_in(made.task);
        made.usage.peak_memory = stage_.declaration.open ? made.products.programs_peak : peak;
        Output output = output_of(made, moves);
        if (is_computed(made.task)) output = with_files(made.task->at("packed"), output.items);
        if (packs_ && output.files.empty() && output.text.empty() && output.left_out.empty()) {
          record.add(key, std::move(output));
          continue;
        }
        add(key, std::exchange(moves, {}), output, output.usage, *made.task,
            made.is_together || packs_);
        fs::remove(store_.checkpoint(key));
        answer_.others[key] = {.state = is_computed(made.task) ? cached : done, .output = output};
      }
      if (record.keys().empty()) return;
      const Digest key = record.seal(request_["family"]);
      Json json = record.json();
      add(key, moves, json, record.whole().usage, request_, /*is_together=*/true);
      answer_.batches.push_back(std::move(json));
    } catch (const std::exception& error) {
      for (const Made& made : all) answer_.others.emplace(key_in(made.task), diagnose({}, error));
    }
  }

  /// Adds the files that must go into the store to `moves`.
  Output output_of(Made& made, Moves& moves) {
    Output output{.items = {},
                  .files = {},
                  .text = made.products.text,
                  .usage = made.usage,
                  .left_out = made.products.left_out};
    for (auto& [label, place, content] : made.products.items) {
      const auto [known, fresh] = digests_.try_emplace(place.path);
      if (fresh) known->second = digest_of_file(place.path);
      const Object& item = output.items.emplace_back(std::move(label), known->second,
                                                     std::move(content), place.offset, place.size);
      if (fresh) moves.emplace_back(place.path, store_.item_path(item));
    }
    for (const InputFile& file : made.products.files) {
      output.files.push_back({.name = file.name, .digest = digest_of_file(file.path)});
      moves.emplace_back(file.path, store_.file_path(output.files.back().digest));
    }
    return output;
  }

  void add(const Digest& key, const Moves& moves, const Json& result, const Usage& usage,
           const Json& task, bool is_together) const {
    if (request_.contains("compare")) return;
    // A record is written in its key's scratch folder, which a shared claim does not cover.
    const Lock claim = packs_ ? store_.claim(key) : nullptr;
    std::optional<ScratchFolder> scratch;
    if (packs_) scratch.emplace(ScratchFolder::at(store_.scratch(key)));
    store_.add(key, moves, result, provenance_of(task, is_together),
               usage.seconds >= std::max(kSecondsWorthFlushing,
                                         kSecondsForObject * static_cast<double>(moves.size())));
  }

  [[nodiscard]] Json provenance_of(const Json& task, bool is_together) const {
    Json provenance;
    for (const auto& [name, value] : request_.items()) {
      if (!std::ranges::contains(
              std::array{"build", "key", "store", "others", "group", "family", "packed"}, name))
        provenance[name] = value;
    }
    for (const char* group : {"params", "inputs"}) {
      if (&task != &request_) provenance[group].update(task.at(group));
    }
    const fs::path root = fs::path(to_plain(request_["store"])).lexically_normal();
    change_paths(provenance, [&](const fs::path& path) {
      return path.lexically_normal().lexically_relative(root);
    });
    static const Json versions = runtime_.versions();
    provenance.update({{"finished", timestamp()}, {"versions", versions}});
    if (is_together) provenance["together"] = true;
    return provenance;
  }

  const Json& request_;
  const Stage& stage_;
  Store store_;
  const Runtime& runtime_;
  const std::function<void(double)>& progress_;
  std::vector<Lock> claims_;
  std::vector<ScratchFolder> scratch_;
  /// Only if the tasks share their records.
  std::optional<Packs> packs_;

  std::vector<const Json*> tasks_;
  size_t done_ = 0;
  std::vector<Made> made_;
  double unstored_seconds_ = 0;
  /// Of the files that hold items, by their paths in the scratch folder.
  std::map<std::string, Digest> digests_;
  Answer answer_;
};

}  // namespace

Answer run_batch(const Json& request, const Runtime& runtime,
                 const std::function<void(double)>& progress, bool waits) {
  return Batch(request, runtime, progress).run(waits);
}

}  // namespace dgprobe::pipeline
