#include "pipeline/spec/parts.hpp"

#include <fmt/format.h>

#include <ranges>

#include "pipeline/core/suggest.hpp"
#include "pipeline/spec/arguments.hpp"
#include "pipeline/spec/entry.hpp"
#include "pipeline/spec/open_stage.hpp"

namespace dgprobe::pipeline {
namespace {

/// So that a value which has been substituted stays as it is the next time.
Value escaped(Value value) {
  if (value.text.starts_with('$')) value.text.insert(0, "$");
  for (Value& child : value.children) child = escaped(std::move(child));
  return value;
}

void add_prefix(Value& names, const std::string& prefix) {
  if (names.kind == Value::Kind::scalar) names.text.insert(0, prefix);
  for (Value& child : names.children) add_prefix(child, prefix);
}

/// Writes into the node the parameters that its stage takes from the experiment by name.
void inherit(Value& node, const Experiment& experiment, const Manifest& manifest,
             std::set<std::string>& used) {
  if (const Value* line = node.find("run")) line->name_where.fail("'run' belongs under 'with'");
  node.check_members("field", {"stage", "in", "with", "grid", "publish", "resources"});
  if (stage_of(node, manifest).open) {
    pass_named_params(node, stage_of(node, manifest), experiment.params);
    for (const Value& value : node.at("with").children) used.insert(value.name);
  }
  for (const Param& param : stage_of(node, manifest).params) {
    if (!param.inherits) continue;
    used.insert(param.name);
    const auto given = experiment.params.find(param.name);
    if (given == experiment.params.end() || node.at("with").find(param.name) != nullptr ||
        node.at("grid").find(param.name) != nullptr) {
      continue;
    }
    node["with"][param.name] = given->second;
  }
}

/// A parameter that nothing reads, and that nearly spells one that is read, would otherwise leave
/// the included default silently in force.
void refuse_misspelt_params(const Experiment& experiment, const std::set<std::string>& used) {
  const std::vector<std::string> valid(used.begin(), used.end());
  for (const auto& [name, value] : experiment.params) {
    if (used.contains(name) || valid.empty()) continue;
    const std::string meant = nearest(name, valid);
    if (edit_distance(name, meant) <= std::min<size_t>(2, meant.size() / 2)) {
      value.name_where.fail(
          fmt::format("no node uses the parameter '{}'; did you mean '{}'?", name, meant));
    }
  }
}

}  // namespace

std::map<std::string, Placement> flatten(Experiment& experiment, const Manifest& manifest) {
  std::set<std::string> used = experiment.substitute();
  std::map<std::string, Placement> placements;
  for (auto& [name, node] : experiment.nodes) {
    check_name(node);
    if (experiment.parts.contains(name)) continue;
    inherit(node, experiment, manifest, used);
    placements[name] = {};
  }
  refuse_misspelt_params(experiment, used);

  for (auto& [name, part] : experiment.parts) {
    const Value yaml = std::move(experiment.nodes.extract(name).mapped());
    yaml.check_members("field", {"experiment", "with", "publish", "optional"});
    for (const Value& value : yaml.at("with").members("'with'"))
      part.set(value.name, escaped(value));
    const std::optional<fs::path> folder = publish_folder(yaml, name);
    const bool optional =
        yaml.find("optional") != nullptr &&
        to_argument({.name = "optional", .type = Type::boolean}, yaml.at("optional")) == true;

    for (const auto& [inner, placement] : flatten(part, manifest)) {
      Value node = std::move(part.nodes.at(inner));
      node.name = (fs::path(name) / inner).string();
      if (node.find("in") != nullptr) add_prefix(node["in"], name + "/");
      placements[node.name] = {.folder = folder && placement.folder
                                             ? std::optional(*folder / *placement.folder)
                                             : std::nullopt,
                               .optional = optional || placement.optional};
      experiment.nodes[node.name] = node;
    }
  }
  return placements;
}

}  // namespace dgprobe::pipeline
