#include "pipeline/store/gc.hpp"

#include <algorithm>
#include <fstream>
#include <unordered_map>

#include "pipeline/core/suggest.hpp"
#include "pipeline/store/run_record.hpp"

namespace dgprobe::pipeline {
namespace {

using Time = fs::file_time_type;

/// All that the store holds for one key.
struct Result {
  Time used = Time::min();
  bool needed = false;
  /// A run of this build could take it as cached, or go on from it.
  bool usable = false;
  std::vector<fs::path> own_files;
  std::vector<fs::path> objects;
};

int64_t size_of(const fs::path& path) {
  std::error_code gone;
  const uintmax_t size = fs::file_size(path, gone);
  return gone ? 0 : static_cast<int64_t>(size);
}

class Collector {
 public:
  Collector(const Store& store, const Manifest& manifest, const GcOptions& options)
      : store_(store), manifest_(manifest), options_(options) {}

  GcSummary run() && {
    read_contents();
    for (const fs::path& folder : run_folders(store_)) read_runs(folder);
    for (const auto& [path, users] : users_) {
      if (users == 0) remove(path);
    }

    std::vector<std::tuple<bool, Time, Digest>> first_to_go;
    for (const auto& [key, result] : results_) {
      if (!result.needed && !result.own_files.empty())
        first_to_go.emplace_back(result.usable, result.used, key);
    }
    std::ranges::sort(first_to_go);
    for (const auto& [usable, used, key] : first_to_go) {
      if (!is_expired(used, usable) &&
          summary_.kept_bytes <= options_.max_size.value_or(summary_.kept_bytes))
        continue;
      // A Slurm job may be computing it for a driver that has died.
      if (const Lock claim = store_.try_claim(key)) remove(results_[key]);
    }
    if (!options_.dry_run) store_.sweep_scratch();
    return std::move(summary_);
  }

 private:
  [[nodiscard]] bool is_expired(Time used, bool usable) const {
    if (!options_.older_than) return !options_.max_size && !usable;
    return std::chrono::duration<double>(Time::clock::now() - used).count() >=
           static_cast<double>(*options_.older_than);
  }

  void read_contents() {
    for (const StoredFile& object : store_.list("objects")) {
      users_[object.path] = 0;
      summary_.kept_bytes += size_of(object.path);
    }
    for (const char* folder : {"records", "logs", "checkpoints"}) {
      for (const auto& [key, path] : store_.list(folder)) {
        Result& result = results_[key];
        std::error_code gone;
        result.used = std::max(result.used, fs::last_write_time(path, gone));
        result.own_files.push_back(path);
        summary_.kept_bytes += size_of(path);
      }
    }
    for (auto& [key, result] : results_) {
      const std::optional<Json> record = store_.find_record(key);
      // A checkpoint does not say whose it is, and nor does a record of facts.
      result.usable = record.has_value() || fs::exists(store_.checkpoint(key));
      if (!record || !record->contains("files")) continue;
      result.usable = is_of_this_build(key);
      for (const StoredObject& object : store_.objects(*record)) {
        if (users_.contains(object.path)) ++users_[result.objects.emplace_back(object.path)];
      }
    }
  }

  [[nodiscard]] bool is_of_this_build(const Digest& key) const {
    const Json made = store_.find_provenance(key).value_or(Json());
    const Declaration* stage =
        made.is_object() ? find_named(manifest_.stages, made.value("stage", "")) : nullptr;
    // A stage that this build lacks may be one of the user's own, in another.
    return stage == nullptr || stage->code == made.value("code", "");
  }

  void read_runs(const fs::path& folder) {
    const auto note = [&](const Digest& key, Time used, bool needed) {
      Result& result = results_[key];
      result.used = std::max(result.used, used);
      result.needed = result.needed || needed;
    };
    // A run that is live, or that died and may be taken up again.
    for (const fs::path& path : fs::directory_iterator(folder)) {
      if (path.extension() != ".keys") continue;
      std::ifstream keys(path);
      for (Digest key; keys >> key;) note(key, Time::min(), true);
    }
    const std::vector<RunRecord> runs = runs_in(folder);
    const auto whole =
        std::ranges::find(runs, false, [](const RunRecord& run) { return run.header.failed; });
    for (const RunRecord& run : runs) {
      const bool latest = &run == &runs.front() || (whole != runs.end() && &run == &*whole);
      for (const Digest& key : run.header.fact_keys) note(key, run.used, latest);
      bool usable = false;
      for (const NodeRecord& node : run.nodes()) {
        for (const Digest& key : node.keys) {
          note(key, run.used, latest);
          usable = usable || results_[key].usable;
        }
      }
      summary_.kept_bytes += size_of(run.path);
      if (!latest && is_expired(run.used, usable)) remove(run.path);
    }
  }

  void remove(const Result& result) {
    ++summary_.results;
    for (const fs::path& path : result.own_files) remove(path);
    for (const fs::path& object : result.objects) {
      if (--users_[object] == 0) remove(object);
    }
  }

  void remove(const fs::path& path) {
    const int64_t size = size_of(path);
    summary_.freed_bytes += size;
    summary_.kept_bytes -= size;
    summary_.files.push_back(path);
    if (!options_.dry_run) fs::remove(path);
  }

  const Store& store_;
  const Manifest& manifest_;
  const GcOptions& options_;
  std::unordered_map<Digest, Result> results_;
  /// For each object, the records that name it.
  std::map<fs::path, int> users_;
  GcSummary summary_;
};

}  // namespace

GcSummary collect_garbage(const Store& store, const Manifest& manifest, const GcOptions& options) {
  const Lock contents = store.lock_contents(Access::exclusive);
  if (!damaged_runs(store).empty())
    throw std::runtime_error(
        "the record of a run is damaged, so what it needs is not known; see `dgprobe verify`");
  return Collector(store, manifest, options).run();
}

}  // namespace dgprobe::pipeline
