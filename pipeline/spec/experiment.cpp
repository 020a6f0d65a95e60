#include "pipeline/spec/experiment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "pipeline/core/suggest.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr size_t kMostIncludes = 256;

std::vector<std::string> names_in(const std::map<std::string, Value>& values) {
  const auto names = std::views::keys(values);
  return {names.begin(), names.end()};
}

/// Also gathers the names that could have been set.
void set_everywhere(Experiment& experiment, const Value& value, std::set<std::string>& valid) {
  // Every experiment has these two, whether or not it names them.
  if (value.name == "seed" || value.name == "precision" || experiment.params.contains(value.name))
    experiment.params[value.name] = value;
  for (const std::string& name : std::views::keys(experiment.params)) valid.insert(name);
  for (Experiment& part : std::views::values(experiment.parts)) set_everywhere(part, value, valid);
}

class Reader {
 public:
  explicit Reader(fs::path library) : library_(std::move(library)) {}

  void merge(const fs::path& path, Experiment& experiment) {
    const Value file = read_yaml(path);
    file.check_members("section", {"include", "params", "nodes"});
    open_.push_back(fs::canonical(path));
    if (const Value* includes = file.find("include")) {
      for (const Value* name : includes->flattened()) merge(locate(*name), experiment);
    }

    if (const Value* params = file.find("params")) {
      for (const Value& param : params->members("'params'")) experiment.params[param.name] = param;
    }
    if (const Value* nodes = file.find("nodes")) {
      for (const Value& node : nodes->members("'nodes'")) merge_node(node, experiment);
    }
    open_.pop_back();
  }

 private:
  fs::path locate(const Value& name) {
    fs::path path = name.where.origin->folder / name.scalar("an include");
    if (!fs::is_regular_file(path)) path = library_ / name.text;
    if (!fs::is_regular_file(path)) name.fail("cannot find the included file " + name.describe());
    if (std::ranges::contains(open_, fs::canonical(path))) {
      name.fail(fmt::format("include cycle: {} is already being read", name.describe()));
    }
    if (++includes_ > kMostIncludes) name.fail(fmt::format("more than {} includes", kMostIncludes));
    return path;
  }

  void merge_node(const Value& node, Experiment& experiment) {
    experiment.parts.erase(node.name);
    for (const Value* file : node.at("experiment").flattened())
      merge(locate(*file), experiment.parts[node.name]);
    if (node.kind != Value::Kind::null) {
      experiment.nodes[node.name] = node;
    } else if (experiment.nodes.erase(node.name) == 0) {
      node.fail("an empty node removes an included one: " +
                unknown_name("node", node.name, names_in(experiment.nodes)));
    }
  }

  fs::path library_;
  std::vector<fs::path> open_;
  size_t includes_ = 0;
};

class Substitution {
 public:
  explicit Substitution(std::map<std::string, Value> params) : params_(std::move(params)) {}

  void apply(Value& value, const Location& used_at, size_t depth) {
    if (++values_ > 2 * kMostValues || depth > kMostDepth) {
      value.fail("these parameters refer to each other in a cycle, or expand to too many values");
    }
    value.used_at = used_at;
    // A shell line may well start with a variable.
    const bool is_shell =
        value.name == "run" && value.text.find_first_of(" /{") != std::string::npos;
    if (value.text.starts_with("$$")) {
      value.text.erase(0, 1);
    } else if (value.text.starts_with('$') && !is_shell) {
      replace(value, depth);
    } else {
      for (Value& child : value.children) apply(child, used_at, depth + 1);
    }
  }

  std::set<std::string> used;

 private:
  void replace(Value& reference, size_t depth) {
    const std::string name = reference.text.substr(1);
    const auto param = params_.find(name);
    if (param == params_.end()) reference.fail(unknown_name("parameter", name, names_in(params_)));
    used.insert(name);
    Value value = param->second;
    apply(value, reference.used_at.origin ? reference.used_at : reference.where, depth + 1);
    value.name = std::move(reference.name);
    value.name_where = reference.name_where;
    reference = std::move(value);
  }

  std::map<std::string, Value> params_;
  size_t values_ = 0;
};

}  // namespace

Experiment Experiment::read(const std::vector<fs::path>& files, const fs::path& library) {
  Reader reader(library);
  Experiment experiment;
  for (const fs::path& file : files) reader.merge(file, experiment);
  if (experiment.nodes.empty()) {
    Location::of_option(files.back().string()).fail("the experiment has no nodes");
  }
  return experiment;
}

void Experiment::set(const std::string& assignment) {
  const size_t equals = assignment.find('=');
  std::string name = assignment.substr(0, equals);
  name.erase(name.find_last_not_of(' ') + 1);
  const Location where = Location::of_option("--set " + name);
  if (equals == std::string::npos) where.fail("expected name=value");
  set(name, parse_yaml(assignment.substr(equals + 1), where));
}

void Experiment::set(const std::string& name, Value value) {
  value.name_where = value.where;
  if (const size_t slash = name.find('/');
      slash != std::string::npos && parts.contains(name.substr(0, slash))) {
    parts[name.substr(0, slash)].set(name.substr(slash + 1), std::move(value));
    return;
  }
  const size_t dot = name.find('.');
  if (dot == std::string::npos) {
    value.name = name;
    std::set<std::string> valid;
    set_everywhere(*this, value, valid);
    if (!valid.contains(name))
      value.fail(unknown_name("parameter", name, {valid.begin(), valid.end()}));
    return;
  }

  const auto node = nodes.find(name.substr(0, dot));
  if (node == nodes.end()) value.fail(unknown_name("node", name.substr(0, dot), names_in(nodes)));
  value.name = name.substr(dot + 1);
  const Value* grid = node->second.find("grid");
  const bool is_axis = grid != nullptr && grid->find(value.name) != nullptr;
  // A command takes any name, so a mistyped one would be taken too.
  const Value& with = node->second.at("with");
  if (with.find("run") != nullptr && !is_axis && value.name != "files" &&
      with.find(value.name) == nullptr && !params.contains(value.name))
    value.fail(unknown_name("parameter", value.name, names_of(with.children)));
  Value& target = node->second[is_axis ? "grid" : "with"][value.name];
  target = std::move(value);
}

std::set<std::string> Experiment::substitute() {
  Substitution substitution(params);
  for (auto* values : {&params, &nodes}) {
    for (Value& value : std::views::values(*values)) substitution.apply(value, {}, 0);
  }
  return std::move(substitution.used);
}

}  // namespace dgprobe::pipeline
