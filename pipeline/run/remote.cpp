#include "pipeline/run/remote.hpp"

#include <fmt/format.h>

#include "pipeline/core/error.hpp"
#include "pipeline/core/process.hpp"
#include "pipeline/hub/cache.hpp"

namespace dgprobe::pipeline {
namespace {

/// {"commit", "missing_bytes"}, or {"error"}.
Json find_snapshot(const hub::Repository& repository, const hub::Wanted& wanted,
                   const RunOptions& options) {
  const std::string commit = repository.cached_commit();
  Json cached{{"commit", commit}, {"missing_bytes", 0}};
  if (hub::is_on("HF_HUB_OFFLINE")) {
    const std::string fault = hub::cache_fault(repository, wanted);
    return fault.empty() ? cached : Json{{"error", fault + ", and HF_HUB_OFFLINE is set"}};
  }
  if (commit == repository.revision && hub::is_settled(repository, commit, wanted)) return cached;

  const Json request{{"name", repository.name},
                     {"revision", repository.revision},
                     {"wanted", wanted},
                     {"dry_run", options.dry_run}};
  const Finished fetch =
      run_command({.words = {options.worker.parent_path() / "dgprobe-fetch", to_line(request)}});
  if (fetch.status != 0) return {{"error", "the download " + describe_status(fetch.status)}};
  return Json::parse(fetch.output);
}

}  // namespace

std::string fetch_remote_files(Node& node, Session& session) {
  for (const Param& param : node.stage->params) {
    Json& value = node.params.at(param.name);
    const std::string name = param.hub_files.empty() ? "" : value.value("hub", "");
    const std::optional<hub::Repository> parsed = hub::Repository::parse(name);
    if (!parsed) continue;
    const hub::Repository& repository = *parsed;
    if (!session.snapshots.contains(name))
      session.snapshots[name] = find_snapshot(repository, param.hub_files, session.options);
    const Json& found = session.snapshots[name];
    if (found.contains("error")) {
      std::string reason = fmt::format("'{}' is not a folder here, and cannot be downloaded: {}",
                                       name, to_plain(found["error"]));
      if (!node.optional) node.given.at(param.name)->fail(reason);
      return reason;
    }
    if (found["missing_bytes"] > 0)
      return fmt::format("'{}' would be downloaded: {:.0f} MB", name,
                         found["missing_bytes"].get<double>() / 1e6);

    const fs::path snapshot = repository.snapshot(found["commit"]);
    value = {{"path", snapshot.string()},
             {"files", Json::array()},
             {"origin", repository.name + "@" + to_plain(found["commit"])}};
    const auto files = hub::find_files(snapshot, param.hub_files);
    if (!files) throw InputError(snapshot.string() + " lost files while they were being read");
    for (const std::string& file : *files)
      value["files"].push_back({{"name", file}, {"path", (snapshot / file).string()}});
  }
  return "";
}

}  // namespace dgprobe::pipeline
