#include "pipeline/run/run.hpp"

#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "pipeline/core/interrupt.hpp"
#include "pipeline/run/named_files.hpp"
#include "pipeline/run/publish.hpp"
#include "pipeline/run/recorder.hpp"
#include "pipeline/run/resources.hpp"
#include "pipeline/run/scheduler.hpp"

namespace dgprobe::pipeline {
namespace {

/// Damage that is found on the way is mended by going over the graph again.
constexpr int kMostRounds = 4;

/// Finds out now, rather than after the work, that a folder cannot be made or written.
void check_writable(const char* option, const fs::path& folder) {
  fs::path existing = fs::absolute(folder);
  while (!fs::exists(existing)) existing = existing.parent_path();
  if (!fs::is_directory(existing) || access(existing.c_str(), W_OK | X_OK) != 0) {
    Location::of_option(option).fail(existing.string() + " is not a folder that you can write in");
  }
}

void keep_facts(Session& session) {
  for (const auto& [key, facts] : std::exchange(session.inspected, {})) {
    const Lock claim = session.store.claim(key);
    const ScratchFolder scratch = ScratchFolder::at(session.store.scratch(key));
    session.store.add(key, {}, facts, nullptr, /*durable=*/false);
  }
}

/// What ran in an earlier round still counts as having run.
void add_round(RunReport& report, std::vector<NodeResult> results) {
  for (size_t i = 0; i < report.results.size(); ++i) {
    results[i].spent += report.results[i].spent;
    if (results[i].state == State::cached && results[i].spent.tasks > 0)
      results[i].state = State::ran;
  }
  report.results = std::move(results);
  report.published.clear();
}

/// So that a repeat reads none of them.
void remember_outputs(const RunReport& report, Session& session) {
  for (const NodeResult& result : report.results) {
    if (result.state != State::ran) continue;
    for (const StoredObject& object : session.store.objects(result.output))
      session.digests.remember(object.path);
  }
  session.digests.save();
}

}  // namespace

size_t RunReport::count(State state) const {
  return static_cast<size_t>(std::ranges::count(results, state, &NodeResult::state));
}

std::map<std::string, std::string> RunReport::left_out() const {
  std::map<std::string, std::string> all;
  for (const NodeResult& result : results) {
    all.insert_range(result.output.left_out);
    all.insert_range(result.failed_items);
  }
  return all;
}

RunReport run_graph(Graph graph, Session& session) {
  const RunOptions& options = session.options;
  if (!options.dry_run) {
    check_writable("--store", options.store);
    check_writable("--out", options.out);
  }
  NamedFiles named(graph, session);
  std::vector<Forecast> forecasts = preflight(graph, session);
  grant_resources(graph, forecasts, options);
  RunReport report{.graph = std::move(graph), .results = {}, .published = {}};
  if (options.dry_run) {
    report.results = schedule(report.graph, forecasts, session, nullptr);
    const std::vector to_do(std::from_range,
                            report.results | std::views::transform(&NodeResult::to_do));
    report.outlook = estimate(report.graph, forecasts, to_do, options);
    return report;
  }

  session.store.create();
  session.store.sweep_scratch();
  Recorder recorder(session);
  keep_facts(session);
  for (int round = 1;; ++round) {
    try {
      add_round(report, schedule(report.graph, forecasts, session, &recorder));
    } catch (const Interrupted&) {
      named.note_changes(report.graph, {});
      throw;
    }
    const bool damaged = std::ranges::any_of(report.results, &NodeResult::damaged);
    if ((!damaged || round == kMostRounds) && publish(report, session)) break;
    if (round == kMostRounds)
      throw std::runtime_error("files in the store keep being damaged; check its disk");
  }
  named.note_changes(report.graph, report.results);
  recorder.finish(report);
  remember_outputs(report, session);
  return report;
}

}  // namespace dgprobe::pipeline
