#include "pipeline/spec/entry.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "pipeline/core/memory.hpp"
#include "pipeline/core/suggest.hpp"
#include "pipeline/core/units.hpp"
#include "pipeline/spec/arguments.hpp"
#include "pipeline/spec/open_stage.hpp"

namespace dgprobe::pipeline {
namespace {

bool is_plain(const std::string& name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  });
}

std::shared_ptr<const Declaration> declaration_for(const Value& yaml, const Manifest& manifest) {
  const Declaration& stage = stage_of(yaml, manifest);
  if (stage.open) return std::make_shared<Declaration>(closed_for(stage, yaml));
  return {std::shared_ptr<void>(), &stage};  // the manifest owns it
}

Resources read_resources(const Value& yaml) {
  yaml.check_members("resource", {"cpus", "memory", "gpus", "time"});
  Resources asked;
  for (const Value& value : yaml.children) {
    if (value.name == "cpus")
      asked.cpus = to_argument({.name = "cpus", .min = 1, .max = 1024}, value);
    if (value.name == "gpus")
      asked.gpus = to_argument({.name = "gpus", .min = 0, .max = 1024}, value);
    if (value.name == "memory") {
      asked.memory = parse_size(value.text).value_or(0);
      if (asked.memory < kMebibyte)
        value.fail("'memory' must be a size with its unit, as in 500M or 8G");
    }
    if (value.name == "time") {
      asked.seconds = parse_duration(value.text).value_or(0);
      if (asked.seconds == 0) value.fail("'time' must have its unit, as in 90s, 30m, 12h or 2d");
    }
  }
  return asked;
}

struct Edge {
  const Entry* from;
  const Value* reference;
  const Input* input;
};

/// For each entry, those that it takes.
using Edges = std::unordered_map<const Entry*, std::vector<Edge>>;

Edges find_edges(const std::vector<Entry>& entries) {
  std::unordered_map<std::string, const Entry*> by_name;
  for (const Entry& entry : entries) by_name[entry.name] = &entry;
  Edges edges;
  for (const Entry& entry : entries) {
    std::vector<Edge>& taken = edges[&entry];
    for (const Input& input : entry.stage->inputs) {
      for (const Value* name : entry.inputs.at(input.name)) {
        const auto found = by_name.find(name->scalar("a node's name"));
        if (found == by_name.end()) name->fail(unknown_name("node", name->text, names_of(entries)));
        taken.push_back({.from = found->second, .reference = name, .input = &input});
      }
    }
  }
  return edges;
}

void check_kind(const Edge& edge) {
  const Input& input = *edge.input;
  const Declaration& source = *edge.from->stage;
  if (input.accepts.empty() || input.accepts == source.output || input.accepts == source.name)
    return;
  edge.reference->fail(fmt::format("the input '{}' takes {}, but '{}' is a {} node and gives {}",
                                   input.name, input.accepts, edge.from->name, source.name,
                                   source.output));
}

/// Every entry left over by the ordering has an input that is left over too, so walking inputs
/// among them must come round.
[[noreturn]] void report_cycle(const Entry* entry, const Edges& edges,
                               const std::unordered_map<const Entry*, size_t>& waiting) {
  std::vector<std::string> path;
  std::unordered_map<const Entry*, std::ptrdiff_t> position;
  while (true) {
    position[entry] = std::ssize(path);
    path.push_back(entry->name);
    const Edge& edge = *std::ranges::find_if(
        edges.at(entry), [&](const Edge& next) { return waiting.at(next.from) > 0; });
    entry = edge.from;
    if (position.contains(entry)) {
      edge.reference->fail(
          fmt::format("cycle: {} -> {}",
                      fmt::join(path.begin() + position[entry], path.end(), " -> "), entry->name));
    }
  }
}

}  // namespace

void check_name(const Value& yaml) {
  if (!is_plain(yaml.name)) {
    yaml.name_where.fail(
        fmt::format("the node name '{}' may hold only letters, digits, _ and -", yaml.name));
  }
}

const Declaration& stage_of(const Value& yaml, const Manifest& manifest) {
  const Value* name = yaml.find("stage");
  if (name == nullptr) yaml.name_where.fail(fmt::format("node '{}' has no 'stage'", yaml.name));
  const Declaration* stage = find_named(manifest.stages, name->scalar("'stage'"));
  if (stage == nullptr) name->fail(unknown_name("stage", name->text, names_of(manifest.stages)));
  return *stage;
}

std::optional<fs::path> publish_folder(const Value& yaml, const fs::path& name) {
  const Value& publish = yaml.at("publish");
  if (publish.kind == Value::Kind::null) return std::nullopt;
  if (publish.text == "top") return fs::path();
  if (publish.kind == Value::Kind::map) {
    publish.check_members("field", {"to"});
    if (publish.find("to") == nullptr || !is_plain(publish.at("to").text))
      publish.fail("'to' must name a folder, in letters, digits, _ and -");
    return publish.at("to").text;
  }
  if (to_argument({.name = "publish", .type = Type::boolean}, publish) == false)
    return std::nullopt;
  return name;
}

Entry::Entry(const Value& yaml, Placement placed, const Manifest& manifest)
    : name(yaml.name),
      where(yaml.name_where),
      stage(declaration_for(yaml, manifest)),
      placement(std::move(placed)),
      resources(read_resources(yaml.at("resources"))) {
  const std::optional<fs::path> own = publish_folder(yaml, fs::path(name).filename());
  if (own && placement.folder) publish = *placement.folder / *own;

  const Value& in = yaml.at("in");
  in.check_members(stage->name + " input", names_of(stage->inputs));
  for (const Input& input : stage->inputs) {
    inputs[input.name] = in.at(input.name).flattened();
    if (inputs[input.name].empty() && !input.optional)
      where.fail(fmt::format("node '{}' needs the input '{}'", name, input.name));
  }

  yaml.at("with").check_members(stage->name + " parameter", names_of(stage->params));
  for (const Value& value : yaml.at("with").children) with[value.name] = &value;
  for (const Value& axis : yaml.at("grid").members("'grid'")) {
    if (with.contains(axis.name)) {
      axis.name_where.fail(fmt::format("'{}' is in both 'with' and 'grid'", axis.name));
    }
    grid[axis.name] = &axis;
  }
}

std::vector<const Entry*> in_dependency_order(const std::vector<Entry>& entries) {
  const Edges edges = find_edges(entries);
  std::unordered_map<const Entry*, std::vector<const Entry*>> users;
  std::unordered_map<const Entry*, size_t> waiting;
  std::vector<const Entry*> order;
  for (const Entry& entry : entries) {
    for (const Edge& edge : edges.at(&entry)) users[edge.from].push_back(&entry);
    waiting[&entry] = edges.at(&entry).size();
    if (waiting[&entry] == 0) order.push_back(&entry);
  }
  for (size_t i = 0; i < order.size(); ++i) {
    for (const Entry* user : users[order[i]]) {
      if (--waiting[user] == 0) order.push_back(user);
    }
  }
  for (const Entry& entry : entries) {
    if (waiting[&entry] > 0) report_cycle(&entry, edges, waiting);
  }
  for (const Entry* entry : order) {
    for (const Edge& edge : edges.at(entry)) check_kind(edge);
  }
  return order;
}

}  // namespace dgprobe::pipeline
