#include "cli/inspection.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "pipeline/core/error.hpp"
#include "pipeline/core/suggest.hpp"
#include "pipeline/core/units.hpp"
#include "pipeline/run/reasons.hpp"
#include "pipeline/store/key.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr size_t kShortId = 8;
constexpr size_t kMostLines = 40;
constexpr size_t kMostObjects = 8;
constexpr size_t kMostSources = 12;
constexpr uintmax_t kLargestText = 16 << 20;

std::string heading(const RunHeader& run) {
  return fmt::format("{}  {}  {}", run.id.substr(0, kShortId), run.started, run.command);
}

/// An artifact as a worker describes it, a text file as it is, and of any other its size.
std::vector<std::string> lines_of(const StoredObject& object, Session& session) {
  if (!session.digests.matches(object.path, object.digest))
    return {"(missing from the store, or damaged)"};
  const uintmax_t size = fs::file_size(object.path);
  std::string text;
  if (object.path.extension() == ".h5" || object.object.is_packed()) {
    const Outcome reply = session.workers.ask({{"describe", object.path},
                                               {"offset", object.object.offset},
                                               {"size", object.object.size}});
    text = reply.is(Outcome::State::failed) ? reply.error : reply.output.text;
  } else if (size <= kLargestText) {
    text = read_file(object.path);
  }
  const std::string type = fs::path(object.name).extension();
  if (text.empty() || !is_utf8(text) || text.contains('\0') || type == ".svg" || type == ".html")
    return {fmt::format("({}, digest {})", format_size(static_cast<int64_t>(size)), object.digest)};
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string indented(const std::vector<std::string>& lines, const std::string& prefix) {
  std::string text;
  for (size_t i = 0; i < std::min(lines.size(), kMostLines); ++i) text += prefix + lines[i] + '\n';
  return lines.size() > kMostLines
             ? text + fmt::format("{}… and {} more lines\n", prefix, lines.size() - kMostLines)
             : text;
}

std::string settings_of(const NodeRecord& node) {
  std::vector<std::string> words;
  for (const auto& [name, value] : node.params.items()) {
    if (!value.contains("files")) words.push_back(name + "=" + to_plain(value));
  }
  return fmt::to_string(fmt::join(words, " "));
}

class Lineage {
 public:
  Lineage(const std::vector<NodeRecord>& nodes, const Store& store) : store_(store) {
    for (const NodeRecord& node : nodes) nodes_[node.name] = &node;
  }

  std::string of(const NodeRecord& node, const std::string& role, const std::string& indent) {
    std::string text = indent + role + node.name;
    if (!shown_.insert(node.name).second) return text + " (as above)\n";
    text += fmt::format(": {} {}\n", node.stage, settings_of(node));
    if (!node.keys.empty()) {
      if (const auto made = store_.find_provenance(node.keys.front()); made && made->is_object())
        text += indented(origin_lines(node, *made), indent + "    ");
      const auto logged = std::ranges::find_if(
          node.keys, [&](const Digest& key) { return fs::exists(store_.log(key)); });
      if (logged != node.keys.end())
        text += fmt::format("{}    log {}\n", indent, store_.log(*logged).string());
    }
    for (const auto& [input, sources] : node.sources) {
      for (size_t i = 0; i < std::min(sources.size(), kMostSources); ++i) {
        if (nodes_.contains(sources[i]))
          text += of(*nodes_[sources[i]], input + " ← ", indent + "  ");
      }
      if (sources.size() > kMostSources)
        text += fmt::format("{}  {} ← {} more\n", indent, input, sources.size() - kMostSources);
    }
    return text;
  }

 private:
  [[nodiscard]] std::vector<std::string> origin_lines(const NodeRecord& node, Json made) const {
    change_paths(made,
                 [&](const fs::path& path) { return (store_.root() / path).lexically_normal(); });
    const std::string git = made.value("git", "");
    std::vector<std::string> lines{fmt::format("computed {}, code {:.12}{}",
                                               made.value("finished", ""), node.code,
                                               git.empty() ? "" : ", git commit " + git)};
    for (const Json& value : made.at("params")) {
      if (value.contains("origin")) lines.push_back("model " + to_plain(value["origin"]));
      if (!value.contains("files")) continue;
      for (const Json& file : value["files"])
        lines.push_back(fmt::format("file {} ({:.12})", file.value("path", file.value("name", "")),
                                    file.value("digest", "")));
    }

    return lines;
  }

  const Store& store_;
  std::map<std::string, const NodeRecord*> nodes_;
  std::set<std::string> shown_;
};

/// Those of `lines` that `others` lacks.
std::vector<std::string> without(std::vector<std::string> lines,
                                 const std::vector<std::string>& others) {
  const std::set<std::string> known(others.begin(), others.end());
  std::erase_if(lines, [&](const std::string& line) { return known.contains(line); });
  return lines;
}

bool are_alike(const Object& a, const Object& b) {
  return a.identity() == b.identity() || (a.digest == b.digest && !a.is_packed());
}

std::string result_changes(const NodeRecord& before, const NodeRecord& after, Session& session) {
  std::map<std::string, std::array<std::optional<StoredObject>, 2>> objects;
  for (const StoredObject& object : session.store.visible(before.output, "artifact"))
    objects[object.name][0] = object;
  for (const StoredObject& object : session.store.visible(after.output, "artifact"))
    objects[object.name][1] = object;
  std::string text;
  size_t count = 0;
  for (const auto& [name, pair] : objects) {
    const auto& [was, is] = pair;
    if ((was && is && are_alike(was->object, is->object)) || ++count > kMostObjects) continue;
    if (!was || !is) {
      text += fmt::format("  {} is only in the {} run\n", name, was ? "first" : "second");
      continue;
    }
    const std::vector<std::string> old_lines = lines_of(*was, session);
    const std::vector<std::string> new_lines = lines_of(*is, session);
    text += fmt::format("  {} differs\n", name) +
            indented(without(old_lines, new_lines), "    - ") +
            indented(without(new_lines, old_lines), "    + ");
  }
  return count > kMostObjects ? text + fmt::format("  {} more differ\n", count - kMostObjects)
                              : text;
}

std::string contents(const std::vector<StoredObject>& objects, Session& session) {
  std::string text;
  for (const StoredObject& object : objects | std::views::take(kMostObjects))
    text += fmt::format("\n{} ({})\n", object.name, object.path.string()) +
            indented(lines_of(object, session), "  ");
  if (objects.size() > kMostObjects)
    text += fmt::format("\n… and {} more\n", objects.size() - kMostObjects);
  return text;
}

}  // namespace

std::string explanation(const std::vector<NodeRecord>& nodes, bool json) {
  std::string text;
  Json list = Json::array();
  for (const NodeRecord& node : nodes) {
    list.push_back({{"name", node.name}, {"state", node.state}, {"reasons", node.why}});
    const std::string when =
        node.state == "cached" && !node.why.empty() ? "ran " + node.ran + " because: " : "";
    text += fmt::format("{:<10} {}{}{}{}\n", node.state, node.name, node.why.empty() ? "" : "  ",
                        when, fmt::join(node.why, "; "));
  }
  return json ? to_line({{"nodes", list}}) + '\n' : text;
}

RunRecord find_run(const Store& store, const std::string& name) {
  const std::vector<RunRecord> runs = all_runs(store);
  if (runs.empty())
    throw InputError(
        fmt::format("the store {} has no run that came to its end", store.root().string()));
  if (name.empty()) return runs.front();
  const fs::path path = fs::proximate(fs::absolute(name), store.root());
  const auto found = std::ranges::find_if(runs, [&](const RunRecord& run) {
    return fs::exists(name)
               ? path == run.header.experiment || path / "" == fs::path(run.header.out) / ""
               : run.header.id.starts_with(name);
  });
  if (found == runs.end())
    throw InputError(fmt::format(
        "no run has the id, experiment or output folder '{}'; `dgprobe show` lists them", name));
  return *found;
}

std::string run_list(const Store& store) {
  std::string text;
  for (const RunRecord& run : all_runs(store)) text += heading(run.header) + '\n';
  return text;
}

std::string show(const std::string& what, const std::string& run, Session& session) {
  const Digest digest = fs::is_regular_file(what) ? digest_of_file(what) : what;
  const auto is_it = [&](const StoredObject& object) {
    return digest.size() >= kShortId && object.digest.starts_with(digest);
  };
  std::set<std::string> names;
  for (const RunRecord& record :
       run.empty() ? all_runs(session.store) : std::vector{find_run(session.store, run)}) {
    const std::vector<NodeRecord> nodes = record.nodes();
    for (const NodeRecord& node : nodes) {
      names.insert(node.name);
      std::vector<StoredObject> objects = node.name == what
                                              ? session.store.visible(node.output, "artifact")
                                              : session.store.objects(node.output);
      if (node.name != what) std::erase_if(objects, std::not_fn(is_it));
      if (node.name != what && objects.empty()) continue;

      return fmt::format("{}, {} in the run {}\n{}{}\nLineage\n{}", node.name, node.state,
                         heading(record.header), node.error.empty() ? "" : node.error + '\n',
                         contents(objects, session),
                         Lineage(nodes, session.store).of(node, "", "  "));
    }
  }
  if (digest != what)
    throw InputError(fmt::format("no node gave a file with the content of {}", what));
  throw InputError(unknown_name("node", what, {names.begin(), names.end()}));
}

std::string diff(const std::vector<std::string>& runs, Session& session) {
  const RunRecord second = find_run(session.store, runs.empty() ? "" : runs.back());
  const std::vector<RunRecord> all = all_runs(session.store);
  const auto earlier = std::ranges::find_if(all, [&](const RunRecord& run) {
    return run.header.experiment == second.header.experiment && run.used < second.used;
  });
  if (runs.size() < 2 && earlier == all.end())
    throw InputError("the experiment has no earlier run that differs; name two runs");
  const RunRecord first = runs.size() == 2 ? find_run(session.store, runs.front()) : *earlier;

  std::map<std::string, NodeRecord> before;
  for (const NodeRecord& node : first.nodes()) before[node.name] = node;
  std::string text;
  size_t same = 0;
  for (const NodeRecord& node : second.nodes()) {
    const auto was = before.extract(node.name);
    if (!was) {
      text += node.name + " is only in the second run\n";
      continue;
    }
    const std::string changes = indented(setting_changes(was.mapped(), node), "  ") +
                                result_changes(was.mapped(), node, session);
    if (changes.empty()) ++same;
    if (!changes.empty()) text += node.name + '\n' + changes;
  }
  for (const auto& [name, node] : before) text += name + " is only in the first run\n";
  return fmt::format("- {}\n+ {}\n\n{}{} {} the same\n", heading(first.header),
                     heading(second.header), text, same, same == 1 ? "node is" : "nodes are");
}

}  // namespace dgprobe::pipeline
