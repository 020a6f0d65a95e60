#include "pipeline/run/reasons.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <ranges>
#include <unordered_map>

#include "pipeline/store/key.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr size_t kMostRunsConsulted = 8;
constexpr size_t kMostSiblings = 32;
constexpr size_t kMostFilesNamed = 5;

std::string entry_of(const std::string& name) { return name.substr(0, name.find('[')); }

void add_file_changes(const std::string& param, const Json& before, const Json& after,
                      std::vector<std::string>& changes) {
  std::map<std::string, std::pair<Digest, Digest>> files;
  for (const Json& file : before.at("files"))
    files[file.at("name")].first = file.value("digest", "");
  for (const Json& file : after.at("files"))
    files[file.at("name")].second = file.value("digest", "");
  size_t count = 0;
  for (const auto& [name, digests] : files) {
    if (digests.first == digests.second || ++count > kMostFilesNamed) continue;
    const char* gone_or_changed = digests.second.empty() ? "was removed" : "changed";
    changes.push_back(fmt::format("{}: {} {}", param, name.empty() ? "the file" : name,
                                  digests.first.empty() ? "was added" : gone_or_changed));
  }
  if (count > kMostFilesNamed)
    changes.push_back(fmt::format("{}: {} more files differ", param, count - kMostFilesNamed));
}

NodeRecord describe(const RunReport& report, size_t index, const Session& session) {
  const Node& node = report.graph[index];
  const NodeResult& result = report.results[index];
  const Json fields = keyed_fields(*node.stage, session.task_for(node));
  NodeRecord record;
  record.name = node.name;
  record.stage = node.stage->name;
  record.code = node.stage->code;
  record.device = fields.at("device");
  record.params = fields.at("params");
  for (const auto& [input, sources] : node.inputs) {
    std::vector<std::string> contents;
    for (const size_t source : sources) {
      record.sources[input].push_back(report.graph[source].name);
      const Output& output = report.results[source].output;
      contents.push_back(
          to_line({report.graph[source].grid, json_of(output.items), json_of(output.files)}));
    }
    std::ranges::sort(contents);
    const bool known =
        std::ranges::all_of(sources, [&](size_t i) { return report.results[i].has_output(); });
    record.inputs[input] = known ? digest_of(fmt::to_string(fmt::join(contents, ""))) : "";
  }
  record.state = name_of(result.state);
  record.keys = result.keys;
  record.output = result.output;
  record.output.text.clear();
  record.error = result.error;
  return record;
}

std::vector<std::string> all_changes(const NodeRecord& before, const NodeRecord& after) {
  std::vector<std::string> changes = setting_changes(before, after);
  for (const auto& [input, digest] : after.inputs) {
    if (digest.empty()) {
      changes.push_back(fmt::format("input {} {}", input,
                                    after.state == "may_run" ? "may change" : "is missing"));
    } else if (!before.inputs.contains(input) || before.inputs.at(input) != digest) {
      changes.push_back(fmt::format("input {} changed", input));
    }
  }
  for (const std::string& input : std::views::keys(before.inputs)) {
    if (!after.inputs.contains(input))
      changes.push_back(fmt::format("input {} was removed", input));
  }
  return changes;
}

/// The latest earlier record of each node.
class Past {
 public:
  explicit Past(const Session& session) {
    std::vector<RunRecord> runs = all_runs(session.store);
    const std::string name = experiment_name(session);
    // A file of the same name stands in for one that has no runs, as it may have been moved.
    const bool known = std::ranges::any_of(
        runs, [&](const RunRecord& run) { return run.header.experiment == name; });
    std::erase_if(runs, [&](const RunRecord& run) {
      return known ? run.header.experiment != name
                   : fs::path(run.header.experiment).filename() != fs::path(name).filename();
    });
    for (const RunRecord& run : std::views::take(runs, kMostRunsConsulted)) {
      for (NodeRecord& node : run.nodes()) {
        if (node.keys.empty()) continue;
        const NodeRecord& kept = nodes_.emplace_back(std::move(node));
        by_name_.emplace(kept.name, &kept);
        if (kept.state != "failed") by_key_.emplace(kept.keys.front(), &kept);
        if (by_entry_[entry_of(kept.name)].size() < kMostSiblings)
          by_entry_[entry_of(kept.name)].push_back(&kept);
      }
    }
  }

  [[nodiscard]] const NodeRecord* with_key_of(const NodeRecord& node) const {
    const auto found = node.keys.empty() ? by_key_.end() : by_key_.find(node.keys.front());
    return found == by_key_.end() ? nullptr : found->second;
  }

  [[nodiscard]] std::vector<std::string> reasons_for(const NodeRecord& node) const {
    if (const auto same = by_name_.find(node.name); same != by_name_.end()) {
      std::vector<std::string> changes = all_changes(*same->second, node);
      if (!changes.empty()) return changes;
      return {same->second->state == "failed" ? "it failed last time"
                                              : "its result is missing from the store, or damaged"};
    }
    const auto siblings = by_entry_.find(entry_of(node.name));
    if (siblings == by_entry_.end()) return {"it is new"};
    std::vector<std::string> fewest;
    for (const NodeRecord* sibling : siblings->second) {
      std::vector<std::string> changes = all_changes(*sibling, node);
      if (fewest.empty() || changes.size() <= fewest.size()) fewest = std::move(changes);
    }
    return fewest.empty() ? std::vector<std::string>{"it is new"} : fewest;
  }

 private:
  std::deque<NodeRecord> nodes_;
  std::unordered_map<std::string, const NodeRecord*> by_name_;
  std::unordered_map<Digest, const NodeRecord*> by_key_;
  std::unordered_map<std::string, std::vector<const NodeRecord*>> by_entry_;
};

}  // namespace

std::string experiment_name(const Session& session) {
  const RunOptions& options = session.options;
  if (options.experiment.empty()) return options.probe;
  return fs::proximate(fs::absolute(options.experiment), session.store.root());
}

std::vector<std::string> setting_changes(const NodeRecord& before, const NodeRecord& after) {
  if (before.stage != after.stage)
    return {fmt::format("stage: {} → {}", before.stage, after.stage)};
  std::vector<std::string> changes;
  if (before.code != after.code) changes.push_back(fmt::format("code of {} changed", after.stage));
  if (before.device != after.device)
    changes.push_back(fmt::format("device: {} → {}", before.device, after.device));
  Json both = before.params;
  both.update(after.params);
  for (const auto& [name, value] : both.items()) {
    const Json was = before.params.value(name, Json("(none)"));
    const Json is = after.params.value(name, Json("(none)"));
    if (was.contains("files") && is.contains("files")) {
      add_file_changes(name, was, is, changes);
    } else if (was != is) {
      changes.push_back(fmt::format("{}: {} → {}", name, to_plain(was), to_plain(is)));
    }
  }
  return changes;
}

std::vector<NodeRecord> explained_nodes(const RunReport& report, const Session& session,
                                        const std::string& now) {
  const Past past(session);
  std::vector<NodeRecord> nodes;
  nodes.reserve(report.graph.size());
  for (size_t i = 0; i < report.graph.size(); ++i) {
    NodeRecord& node = nodes.emplace_back(describe(report, i, session));
    if (report.results[i].state != State::cached) {
      node.ran = now;
      node.why = past.reasons_for(node);
    } else if (const NodeRecord* earlier = past.with_key_of(node)) {
      node.ran = earlier->ran;
      node.why = earlier->why;
    }
  }
  return nodes;
}

}  // namespace dgprobe::pipeline
