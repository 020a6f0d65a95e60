#include "pipeline/run/recorder.hpp"

#include <fmt/ranges.h>

#include "pipeline/core/process.hpp"
#include "pipeline/core/text.hpp"
#include "pipeline/core/units.hpp"
#include "pipeline/run/reasons.hpp"

namespace dgprobe::pipeline {
namespace {

Digest fingerprint_of(const RunReport& report) {
  std::string text;
  for (size_t i = 0; i < report.graph.size(); ++i) {
    const NodeResult& result = report.results[i];
    text += report.graph[i].name + (result.has_output() ? '+' : '-');
    for (const Digest& key : result.keys) text += key;
  }
  return digest_of(text);
}

}  // namespace

Recorder::Recorder(const Session& session) : session_(session) {
  const RunOptions& options = session.options;
  header_.id = random_digest();
  header_.experiment = experiment_name(session);
  header_.command = options.command;
  header_.started = timestamp();
  header_.out = fs::proximate(fs::absolute(options.out), session.store.root());
  header_.fact_keys = session.fact_keys;
  folder_ = session.store.root() / "runs" /
            digest_of(fmt::format("{} {}", header_.experiment, options.only));
  claim_ = session.store.claim(header_.id);
  fs::create_directories(folder_);
  will_need(header_.fact_keys);
}

void Recorder::will_need(const std::vector<Digest>& keys) {
  if (keys.empty()) return;
  // Closed under the lock, which is when NFS sends it.
  const Lock contents = session_.store.lock_contents(Access::shared);
  append_to_file(folder_ / (header_.id + ".keys"), fmt::format("{}\n", fmt::join(keys, "\n")));
}

const std::string& Recorder::git_commit() {
  if (std::exchange(asked_git_, true)) return header_.git;
  try {
    const Finished git =
        run_command({.words = {"git", "--no-optional-locks", "describe", "--always", "--dirty",
                               "--abbrev=40", "--exclude=*"},
                     .folder = session_.options.experiment.parent_path(),
                     .capture = Capture::output_and_errors});
    if (git.status == 0) header_.git = trimmed(git.output);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): there is no git
  }
  return header_.git;
}

void Recorder::finish(const RunReport& report) {
  header_.fingerprint = fingerprint_of(report);
  header_.nodes = report.graph.size();
  header_.failed = report.count(State::failed) > 0;
  const std::vector<RunRecord> earlier = runs_in(folder_);
  const bool repeated = !earlier.empty() && report.count(State::ran) == 0 &&
                        earlier.front().header.fingerprint == header_.fingerprint &&
                        earlier.front().header.out == header_.out;
  std::string text;
  if (!repeated) {
    git_commit();
    text = to_line(header_) + '\n';
    for (const NodeRecord& node : explained_nodes(report, session_, header_.started))
      text += to_line(node) + '\n';
  }

  const Lock contents = session_.store.lock_contents(Access::shared);
  const fs::path record = repeated ? earlier.front().path : folder_ / header_.id;
  if (!repeated) write_atomically(record, text);
  fs::last_write_time(record, fs::file_time_type::clock::now());
  // This run now stands for those of the experiment that died.
  for (const fs::path& path : fs::directory_iterator(folder_)) {
    const Digest id = path.stem();
    if (path.extension() == ".keys" && is_digest(id) &&
        (id == header_.id || session_.store.try_claim(id)))
      fs::remove(path);
  }
}

}  // namespace dgprobe::pipeline
