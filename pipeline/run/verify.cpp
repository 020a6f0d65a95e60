#include "pipeline/run/verify.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "pipeline/core/suggest.hpp"
#include "pipeline/run/executor.hpp"
#include "pipeline/store/key.hpp"
#include "pipeline/store/run_record.hpp"

namespace dgprobe::pipeline {
namespace {

/// The task behind a record, unless its code, a file or an input is no longer as it was.
std::optional<Json> task_behind(const Digest& key, Session& session) {
  Json task = session.store.find_provenance(key).value_or(Json());
  const Declaration* stage =
      task.is_object() ? find_named(session.manifest.stages, task.value("stage", "")) : nullptr;
  // Alone, an item of a batch would round otherwise.
  if (stage == nullptr || task.at("code") != stage->code || task.contains("together"))
    return std::nullopt;
  change_paths(
      task, [&](const fs::path& path) { return (session.store.root() / path).lexically_normal(); });
  if (!fs::exists(task.value("folder", "/"))) return std::nullopt;
  const auto is_whole = [&](const Json& file) {
    return session.digests.matches(to_plain(file.at("path")), file.at("digest"));
  };
  for (const Param& param : stage->params) {
    if (param.is_path() &&
        !std::ranges::all_of(task["params"].at(param.name).at("files"), is_whole))
      return std::nullopt;
  }
  for (const Json& items : task["inputs"]) {
    if (!std::ranges::all_of(items, is_whole)) return std::nullopt;
  }
  task.update({{"build", session.manifest.build},
               {"key", key},
               {"store", session.store.root()},
               {"compare", true}});
  return task;
}

/// Empty if the reply has what the record has.
std::string difference(const Outcome& reply, const Output& recorded) {
  if (reply.is(Outcome::State::failed)) return "now fails: " + reply.error;
  const Output& fresh = reply.output;
  if (fresh.items != recorded.items) return "gives another artifact";
  std::vector<std::string> names;
  for (const Object& file : recorded.files) {
    if (!std::ranges::contains(fresh.files, file)) names.push_back(file.name);
  }
  if (!names.empty()) return fmt::format("gives another {}", fmt::join(names, ", "));
  return fresh.files == recorded.files ? "" : "gives further files";
}

std::map<Digest, std::string> node_names(const Store& store) {
  std::map<Digest, std::string> names;
  for (const RunRecord& run : all_runs(store)) {
    for (const NodeRecord& node : run.nodes()) {
      for (const Digest& key : node.keys) names.emplace(key, node.name);
    }
  }
  return names;
}

}  // namespace

Verification rehash(const Store& store) {
  Verification result;
  const auto check = [&](const char* folder, const auto& is_whole) {
    for (const StoredFile& file : store.list(folder)) {
      const Lock contents = store.lock_contents(Access::shared);
      if (!fs::exists(file.path)) continue;
      ++result.checked;
      if (is_whole(file)) continue;
      fs::remove(file.path);
      result.faults.push_back(file.path.string() + " was damaged, and is deleted");
    }
  };
  check("objects",
        [](const StoredFile& object) { return digest_of_file(object.path) == object.digest; });
  check("records",
        [&](const StoredFile& record) { return store.find_record(record.digest).has_value(); });
  for (const fs::path& path : damaged_runs(store)) {
    fs::remove(path);
    result.faults.push_back(
        path.string() +
        " was damaged, and is deleted; run its experiment again before `dgprobe gc`");
  }
  return result;
}

Verification recompute(Session& session) {
  const std::map<Digest, std::string> names = node_names(session.store);
  session.store.create();
  Verification result;
  struct Check {
    std::string name;
    Output recorded;
    Forecast grant;
  };
  std::map<size_t, Check> running;
  const std::unique_ptr<Executor> executor = local_executor(session);
  const auto settle_one = [&] {
    const std::optional<Reply> reply = executor->wait(std::chrono::seconds(1));
    if (!reply || reply->outcome.is(Outcome::State::running)) return;
    const Check check = running.extract(reply->id).mapped();
    const bool busy = reply->outcome.is(Outcome::State::busy);
    ++(busy ? result.passed_over : result.checked);
    const std::string fault = busy ? "" : difference(reply->outcome, check.recorded);
    if (!fault.empty()) result.faults.push_back(check.name + " " + fault);
  };

  size_t id = 0;
  for (const auto& [key, path] : session.store.list("records")) {
    const std::optional<Json> record = session.store.find_record(key);
    if (!record || !record->contains("files")) continue;
    const std::optional<Json> task = task_behind(key, session);
    if (!task) {
      ++result.passed_over;
      continue;
    }
    // With the threads that it had, as others may round otherwise.
    const Output recorded = *record;
    const Forecast grant{.threads = std::min(task->at("threads").get<int>(), session.options.cores),
                         .on_gpu = task->at("device") != "cpu",
                         .memory = std::min(recorded.usage.peak_memory, session.options.memory)};
    while (!executor->has_room(grant)) settle_one();
    running[++id] = {.name = names.contains(key)
                                 ? names.at(key)
                                 : fmt::format("{} {}", to_plain(task->at("stage")), key),
                     .recorded = recorded,
                     .grant = grant};
    executor->submit(id, *task, running[id].grant);
  }
  while (!running.empty()) settle_one();
  return result;
}

}  // namespace dgprobe::pipeline
