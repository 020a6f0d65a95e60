#include "pipeline/run/publish.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "pipeline/core/long_names.hpp"
#include "pipeline/run/costs.hpp"
#include "pipeline/store/run_record.hpp"

namespace dgprobe::pipeline {
namespace {

/// The commands that have no experiment file share this ledger and count as one node, so that each
/// clears away all that the one before has left.
constexpr const char* kBuiltIn = "built-in";
constexpr const char* kCosts = "costs";

std::string ledger_name(const RunOptions& options) {
  if (options.experiment.empty()) return kBuiltIn;
  const std::string place =
      fs::proximate(fs::absolute(options.experiment), fs::absolute(options.out));
  return fmt::format("{:.64}-{:.8}", path_component(options.experiment.stem().native()),
                     digest_of(place));
}

bool is_whole(const Publication& copy) {
  // Read afresh, since a disk can damage a file and leave its times alone.
  if (fs::exists(copy.source) && digest_of_file(copy.source) == copy.file.digest) return true;
  fs::remove(copy.source);
  return false;
}

Publication with_text(Published file, std::string text) {
  file.digest = digest_of(text);
  return {.file = std::move(file), .text = std::move(text)};
}

std::vector<Publication> files_to_publish(const RunReport& report, const Session& session) {
  std::vector<Publication> copies;
  std::set<fs::path> taken;
  for (size_t i = 0; i < report.graph.size(); ++i) {
    const Node& node = report.graph[i];
    if (!node.publish || !report.results[i].has_output()) continue;
    for (const StoredObject& object :
         session.store.visible(report.results[i].output, fs::path(node.entry).filename())) {
      const fs::path to = with_short_names(*node.publish / object.name);
      if (!taken.insert(to).second)
        node.where.fail(
            fmt::format("another node also publishes {}", (session.options.out / to).string()));
      copies.push_back({.file = {.path = to,
                                 .digest = object.digest,
                                 .node = session.options.experiment.empty() ? kBuiltIn : node.name,
                                 .by_command = node.stage->open},
                        .source = object.path});
    }
  }
  return copies;
}

/// The files that the nodes read. They are looked up only if a question needs them.
class Inputs {
 public:
  explicit Inputs(const Graph& graph) : graph_(graph) {}

  bool operator()(const fs::path& path) {
    if (!std::exchange(listed_, true)) list();
    const std::string real = fs::weakly_canonical(path);
    const auto inside = files_.lower_bound(real + '/');
    return files_.contains(real) || (inside != files_.end() && inside->starts_with(real + '/'));
  }

 private:
  void list() {
    for (const Node& node : graph_) {
      for (const Json& value : node.params) {
        for (const Json& file : value.contains("files") ? value["files"] : Json()) {
          // A file that a command's line only names may be one that it writes.
          if (!file.contains("may_change"))
            files_.insert(fs::weakly_canonical(to_plain(file.at("path"))));
        }
      }
    }
  }

  const Graph& graph_;
  std::set<std::string> files_;
  bool listed_ = false;
};

/// Whether this run answers for what a node of that name once published. With `--only` it does not
/// for the other nodes, nor for one that could not run for want of a download.
std::function<bool(const std::string&)> superseded_by(const RunReport& report,
                                                      const RunOptions& options) {
  std::map<std::string, bool> known;
  const bool whole_grids = std::ranges::none_of(
      options.only, [](const std::string& name) { return name.ends_with(']'); });
  for (size_t i = 0; i < report.graph.size(); ++i) {
    const NodeResult& result = report.results[i];
    const bool absent = result.state == State::skipped && !result.error.empty();
    known[report.graph[i].name] = !absent;
    if (whole_grids) known[report.graph[i].entry] = !absent;
  }
  return
      [known, whole = options.only.empty() || options.experiment.empty()](const std::string& node) {
        auto found = known.find(node);
        if (found == known.end()) found = known.find(node.substr(0, node.find('[')));
        return found == known.end() ? whole : found->second;
      };
}

/// The file's digest, if it is the object as a run publishes it.
std::optional<Digest> digest_as_published(const fs::path& path, const StoredObject& object,
                                          Session& session) {
  if (session.digests.matches(path, object.digest)) return object.digest;
  const Insert& insert = session.options.insert;
  if (!insert.suits(path) || !fs::is_regular_file(path) || !fs::exists(object.path))
    return std::nullopt;
  const std::string blank = read_file(object.path);
  const std::string page = read_file(path);
  const size_t at = blank.rfind(insert.mark);
  if (at == std::string::npos || !page.starts_with(blank.substr(0, at)) ||
      !page.ends_with(blank.substr(at + insert.mark.size())))
    return std::nullopt;
  return digest_of(page);
}

/// Where `publish: true` puts the node "entry" or "entry[coordinates]".
fs::path folder_of(const std::string& name) {
  const size_t end = name.find('[');
  if (end == std::string::npos) return with_short_names(name);
  return with_short_names(name.substr(0, end) + '/' +
                          path_component(name.substr(end + 1, name.size() - end - 2)));
}

void restore_from(const RunRecord& run, Session& session,
                  std::map<std::string, std::set<Published>>& ledgers) {
  const fs::path& out = session.options.out;
  const bool built_in =
      run.header.experiment.starts_with("probe ") || run.header.experiment.starts_with("invert ");
  RunReport report;
  for (const NodeRecord& node : run.nodes()) {
    const std::string entry = node.name.substr(0, node.name.find('['));
    report.graph.emplace_back().entry = entry;
    report.graph.back().stage =
        std::make_shared<Declaration>(Declaration{.name = node.stage, .summary = "", .output = ""});
    report.results.emplace_back().output = node.output;
    if (built_in && node.output.files.empty()) continue;

    // A record does not say where a node was published, or whether it was. So an experiment's files
    // may be replaced, and are never removed.
    const fs::path own = folder_of(node.name);
    for (const StoredObject& object :
         session.store.visible(node.output, fs::path(entry).filename())) {
      for (const fs::path& path : {fs::path(object.name), own / object.name}) {
        if (const auto digest = digest_as_published(out / path, object, session))
          ledgers[built_in ? kBuiltIn : "restored"].insert(
              {.path = path,
               .digest = *digest,
               .node = built_in ? kBuiltIn : path.string(),
               .by_command = node.stage == "command"});
      }
    }
  }
  if (const Digest costs = digest_of(costs_as_csv(report));
      session.digests.matches(out / "costs.csv", costs))
    ledgers[kCosts].insert({.path = "costs.csv", .digest = costs, .node = kCosts});
}

}  // namespace

bool publish(RunReport& report, Session& session) {
  const RunOptions& options = session.options;
  std::vector<Publication> files = files_to_publish(report, session);
  // What an earlier run left is then still all of a piece.
  if (files.empty() && report.count(State::failed) > 0) return true;

  OutputFolder folder(options.out, session.digests, Inputs(report.graph));
  for (Publication& copy : files) {
    report.published.push_back(options.out / copy.file.path);
    if (!folder.lacks(copy.file)) continue;
    if (!is_whole(copy)) return false;
    if (const Insert& insert = options.insert; insert.suits(copy.file.path)) {
      std::string text = read_file(copy.source);
      if (const size_t at = text.rfind(insert.mark); at != std::string::npos)
        copy = with_text(copy.file,
                         text.replace(at, insert.mark.size(), insert.text(report, session)));
    }
    // The results are in the store by now, so running again is instant.
    if (const fs::path input = folder.input_in_way(copy.file); !input.empty())
      Location::of_option("--out").fail(fmt::format(
          "a result would replace the input {}; choose another folder", input.string()));
  }
  folder.publish(ledger_name(options), files, superseded_by(report, options), report.clearance);

  Publication costs =
      with_text({.path = "costs.csv", .digest = "", .node = kCosts}, costs_as_csv(report));
  if (std::ranges::contains(report.published, options.out / costs.file.path)) return true;
  while (!folder.input_in_way(costs.file).empty()) costs.file.path.insert(0, "dgprobe-");
  folder.publish(kCosts, {costs}, [](const std::string&) { return true; }, report.clearance);
  return true;
}

void restore_ledgers(Session& session) {
  const fs::path& out = session.options.out;
  if (!fs::is_directory(out) || fs::exists(out / kLedgerFolder)) return;
  const fs::path place = fs::proximate(fs::absolute(out), session.store.root()) / "";
  std::map<std::string, std::set<Published>> ledgers;
  for (const RunRecord& run : all_runs(session.store)) {
    if (fs::path(run.header.out) / "" == place) restore_from(run, session, ledgers);
  }
  for (const auto& [name, files] : ledgers) write_ledger(out, name, {files.begin(), files.end()});
}

}  // namespace dgprobe::pipeline
