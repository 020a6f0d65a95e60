#include "pipeline/spec/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

#include "pipeline/core/suggest.hpp"
#include "pipeline/spec/arguments.hpp"
#include "pipeline/spec/parts.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr size_t kMostEdges = 2'000'000;

struct Axis {
  const Param* param;  ///< The stage's, or that of the input which the axis pairs with.
  std::vector<std::pair<Json, std::shared_ptr<const Value>>> values;
};

/// The nodes that one entry became.
struct Family {
  std::map<std::string, Axis> axes;
  size_t first = 0;
  size_t count = 1;
};

Axis read_axis(const Param& param, const Value& yaml) {
  if (param.is_path()) yaml.name_where.fail("a path cannot be a grid axis");
  // Nested lists join up, unless each value is itself a list.
  std::vector<const Value*> items = yaml.flattened();
  if (param.list && yaml.kind == Value::Kind::list) {
    items.clear();
    for (const Value& item : yaml.children) items.push_back(&item);
  }
  if (items.empty()) yaml.fail(fmt::format("the grid axis '{}' has no values", yaml.name));

  Axis axis{.param = &param, .values = {}};
  std::set<Json> seen;
  for (const Value* item : items) {
    Json value = to_argument(param, *item);
    if (seen.insert(value).second) {
      axis.values.emplace_back(std::move(value), std::make_shared<Value>(*item));
    }
  }
  return axis;
}

class Builder {
 public:
  void add(const Entry& entry) {
    Family family{.axes = read_axes(entry), .first = graph.size()};
    for (const Axis& axis : std::views::values(family.axes)) {
      family.count *= axis.values.size();
      if (graph.size() + family.count > kMostNodes) {
        entry.where.fail(fmt::format("this grid takes the graph past {} nodes", kMostNodes));
      }
    }
    const Node common = without_grid(entry);
    for (size_t i = 0; i < family.count; ++i) graph.push_back(at_grid_point(common, family, i));
    for (const Input& input : entry.stage->inputs) {
      std::set<std::string> connected;
      const std::vector<const Value*>& sources = entry.inputs.at(input.name);
      for (const Value* source : sources) {
        if (connected.insert(source->text).second)
          connect(family, input, *source, input.many || sources.size() == 1);
      }
      if (!input.many && !sources.empty()) check_single(family, input, *sources.front());
    }
    families_[entry.name] = std::move(family);
  }

  Graph graph;

 private:
  [[nodiscard]] std::map<std::string, Axis> read_axes(const Entry& entry) const {
    std::map<std::string, const Param*> valid;
    for (const auto& sources : std::views::values(entry.inputs)) {
      for (const Value* source : sources) {
        for (const auto& [name, axis] : families_.at(source->text).axes) valid[name] = axis.param;
      }
    }
    // An open stage's axis has the type of its input's, so that the two pair up.
    for (const Param& param : entry.stage->params) {
      if (!param.open || !valid.contains(param.name)) valid[param.name] = &param;
    }

    std::map<std::string, Axis> axes;
    for (const auto& [name, yaml] : entry.grid) {
      if (!valid.contains(name)) {
        const auto names = std::views::keys(valid);
        yaml->name_where.fail(unknown_name("grid axis", name, {names.begin(), names.end()}));
      }
      axes.emplace(name, read_axis(*valid[name], *yaml));
    }
    return axes;
  }

  static Node without_grid(const Entry& entry) {
    Node node{.name = entry.name,
              .entry = entry.name,
              .where = entry.where,
              .stage = entry.stage,
              .grid = Json::object(),
              .params = Json::object(),
              .given = {},
              .inputs = {},
              .publish = entry.publish,
              .wanted = entry.placement.folder.has_value(),
              .optional = entry.placement.optional,
              .resources = entry.resources};
    for (const Input& input : entry.stage->inputs) node.inputs[input.name];
    for (const Param& param : entry.stage->params) {
      const Value* value = entry.with.contains(param.name) ? entry.with.at(param.name) : nullptr;
      if (entry.grid.contains(param.name)) continue;
      if (value != nullptr) {
        node.params[param.name] = to_argument(param, *value);
        node.given[param.name] = std::make_shared<Value>(*value);
      } else if (param.fallback.is_null()) {
        entry.where.fail(fmt::format("node '{}' needs the parameter '{}'", entry.name, param.name));
      } else {
        // A default shares its key with the same number typed out.
        const bool real = param.type == Type::real && !param.list;
        node.params[param.name] = real ? Json(param.fallback.get<double>()) : param.fallback;
      }
    }
    return node;
  }

  static Node at_grid_point(Node node, const Family& family, size_t index) {
    for (const auto& [name, axis] : std::views::reverse(family.axes)) {
      const auto& [value, yaml] = axis.values[index % axis.values.size()];
      index /= axis.values.size();
      node.grid[name] = value;
      node.given[name] = yaml;
      if (find_named(node.stage->params, name) != nullptr) node.params[name] = value;
    }
    if (!node.grid.empty()) {
      const std::string coordinates = to_coordinates(node.grid);
      node.name += "[" + coordinates + "]";
      if (node.publish) *node.publish /= path_component(coordinates);
    }
    return node;
  }

  /// Gives each node of `family` the source's nodes that agree with it on every shared axis. Unless
  /// the source is `needed`, it may have none, and leave the node to another source.
  void connect(const Family& family, const Input& input, const Value& source_name, bool needed) {
    const Family& source = families_.at(source_name.text);
    const auto shared = [&](const Node& node) {
      Json point = Json::object();
      for (const std::string& axis : std::views::keys(family.axes)) {
        if (source.axes.contains(axis)) point[axis] = node.grid.at(axis);
      }
      return point;
    };
    std::map<Json, std::vector<size_t>> partners;
    for (size_t i = source.first; i < source.first + source.count; ++i) {
      partners[shared(graph[i])].push_back(i);
    }

    for (size_t i = family.first; i < family.first + family.count; ++i) {
      Node& node = graph[i];
      const std::vector<size_t>& found = partners[shared(node)];
      if (found.empty() && needed) {
        source_name.fail(fmt::format("'{}' has no grid point {} for {} to pair with",
                                     source_name.text, to_coordinates(shared(node)), node.name));
      }
      edges_ += found.size();
      if (edges_ > kMostEdges) {
        node.where.fail(fmt::format("the graph has more than {} connections", kMostEdges));
      }
      node.inputs[input.name].append_range(found);
    }
  }

  void check_single(const Family& family, const Input& input, const Value& source_name) const {
    for (const Node& node : std::span(graph).subspan(family.first, family.count)) {
      const size_t count = node.inputs.at(input.name).size();
      if (count == 1) continue;
      source_name.fail(
          fmt::format("the input '{}' takes one node, but {} pairs with {}; give '{}' the same "
                      "grid axes as its input",
                      input.name, node.name, count, node.entry));
    }
  }

  std::map<std::string, Family> families_;
  size_t edges_ = 0;
};

std::vector<bool> targeted(const Graph& graph, const std::vector<std::string>& targets) {
  std::vector<bool> needed(graph.size());
  for (size_t i = 0; i < graph.size(); ++i) needed[i] = targets.empty() && graph[i].wanted;
  for (const std::string& target : targets) {
    bool found = false;
    for (size_t i = 0; i < graph.size(); ++i) {
      const bool in_part = graph[i].entry.starts_with(target + "/");
      if (graph[i].name == target || graph[i].entry == target || in_part) needed[i] = found = true;
    }
    if (found) continue;
    std::set<std::string> valid;
    for (const Node& node : graph) valid.insert(target.ends_with(']') ? node.name : node.entry);
    Location::of_option("--only").fail(unknown_name("node", target, {valid.begin(), valid.end()}));
  }
  return needed;
}

}  // namespace

Graph build_graph(Experiment experiment, const Manifest& manifest) {
  const std::map<std::string, Placement> placements = flatten(experiment, manifest);
  std::vector<Entry> entries;
  entries.reserve(experiment.nodes.size());
  for (const auto& [name, yaml] : experiment.nodes)
    entries.emplace_back(yaml, placements.at(name), manifest);

  Builder builder;
  for (const Entry* entry : in_dependency_order(entries)) builder.add(*entry);
  return std::move(builder.graph);
}

Graph subgraph(Graph graph, const std::vector<std::string>& targets) {
  std::vector<bool> needed = targeted(graph, targets);
  for (size_t i = graph.size(); i-- > 0;) {
    if (!needed[i]) continue;
    for (const size_t input : std::views::values(graph[i].inputs) | std::views::join) {
      needed[input] = true;
    }
  }

  Graph kept;
  std::vector<size_t> new_index(graph.size());
  for (size_t i = 0; i < graph.size(); ++i) {
    if (!needed[i]) continue;
    new_index[i] = kept.size();
    Node& node = kept.emplace_back(std::move(graph[i]));
    for (size_t& input : std::views::values(node.inputs) | std::views::join) {
      input = new_index[input];
    }
  }
  return kept;
}

}  // namespace dgprobe::pipeline
