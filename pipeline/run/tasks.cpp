#include "pipeline/run/tasks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <span>
#include <tuple>

#include "pipeline/store/key.hpp"

namespace dgprobe::pipeline {
namespace {

struct Source {
  const Node* node;
  std::span<const Object> items;
};

/// Gathered nodes are ordered by stage, grid point and content, so that neither their names nor
/// their order in the YAML reaches the key.
Json describe_input(const Input& input, std::vector<Source> sources, const Store& store) {
  std::ranges::sort(sources, [](const Source& a, const Source& b) {
    const auto place = [](const Source& s) { return std::tie(s.node->stage->name, s.node->grid); };
    if (place(a) != place(b)) return place(a) < place(b);
    return std::ranges::lexicographical_compare(a.items, b.items, {}, &Object::identity,
                                                &Object::identity);
  });
  Json runs = Json::array();
  for (const Source& source : sources) {
    for (Json& run : describe_items(source.items, !input.each, store)) {
      if (input.many) run["stage"] = source.node->stage->name;
      if (input.many) run["grid"] = source.node->grid;
      runs.push_back(std::move(run));
    }
  }
  return runs;
}

/// For an open stage: the files that a user would get of each source. One that is gathered has a
/// subfolder, named by its place in the node's list of sources and by the axes that it does not
/// share.
Json describe_files(const Graph& graph, const Node& node, const std::vector<size_t>& sources,
                    const std::vector<NodeResult>& results, const Store& store) {
  const bool listed = graph[sources.front()].entry != graph[sources.back()].entry;
  std::map<std::string, Json> files;
  size_t place = 0;
  for (size_t i = 0; i < sources.size(); ++i) {
    const Node& source = graph[sources[i]];
    if (i > 0 && source.entry != graph[sources[i - 1]].entry) ++place;
    Json own = source.grid;
    for (const auto& [axis, value] : node.grid.items()) own.erase(axis);
    std::string folder = path_component(to_coordinates(own));
    if (listed) folder.insert(0, fmt::format("{}{}", place, own.empty() ? "" : ","));
    if (!folder.empty()) folder += '/';
    for (const StoredObject& object : store.visible(results[sources[i]].output, source.stage->name))
      files[folder + object.name] = {{"digest", object.digest},
                                     {"path", object.path.native()},
                                     {"label", folder + object.name}};
  }
  Json list = Json::array();
  for (auto& [name, file] : files) list.push_back(std::move(file));
  return list;
}

}  // namespace

Json describe_items(std::span<const Object> items, bool with_labels, const Store& store) {
  Json runs = Json::array();
  for (const std::span<const Object> run : runs_of(items)) {
    Json& entry = runs.emplace_back();
    entry["digest"] = run[0].digest;
    entry["path"] = store.item_path(run[0]);
    if (run[0].is_packed()) entry["offsets"] = offsets_of(run);
    if (with_labels && !run[0].is_packed()) entry["label"] = run[0].name;
    if (!with_labels || !run[0].is_packed()) continue;
    Json& labels = entry["labels"];
    for (const Object& item : run) labels.push_back(item.name);
  }
  return runs;
}

Tasks::Tasks(const Graph& graph, size_t index, const std::vector<NodeResult>& results,
             const Session& session)
    : store_(session.store), common_(session.task_for(graph[index], /*with_own_files=*/false)) {
  const Node& node = graph[index];
  for (const Param& param : node.stage->params) {
    if (!param.each) continue;
    files_param_ = param.name;
    files_ = &node.params.at(param.name).at("files");
  }
  map_items(graph, node, results);

  common_["inputs"] = Json::object();
  for (const Input& input : node.stage->inputs) {
    const std::vector<size_t>& connected = node.inputs.at(input.name);
    if (node.stage->open) {
      common_["inputs"][input.name] = describe_files(graph, node, connected, results, store_);
      continue;
    }
    std::vector<Source> sources;
    for (const size_t source : connected) {
      const Output& output = results[source].output;
      if (input.sees_left_out && !output.left_out.empty())
        common_["left_out"].update(output.left_out);
      if (input.sees_left_out && !results[source].failed_items.empty())
        common_["left_out"].update(results[source].failed_items);
      if (!input.each) sources.push_back({.node = &graph[source], .items = output.items});
    }
    common_["inputs"][input.name] = describe_input(input, std::move(sources), store_);
  }
  family_ = key_of(*node.stage, common_);
}

void Tasks::map_items(const Graph& graph, const Node& node,
                      const std::vector<NodeResult>& results) {
  std::vector<size_t> sources;
  for (const Input& input : node.stage->inputs) {
    if (!input.each) continue;
    for (const size_t source : node.inputs.at(input.name)) {
      const Node& from = graph[source];
      const Json place =
          input.many ? Json{input.name, from.stage->name, from.grid} : Json(input.name);
      mapped_.push_back({.input = &input, .node = &from, .place = to_line(place)});
      sources.push_back(source);
      failed_items_.insert_range(results[source].failed_items);
    }
  }
  for (auto [mapped, source] : std::views::zip(mapped_, sources)) {
    for (const Object& item : results[source].output.items) {
      if (!failed_items_.contains(item.name)) mapped.items.push_back(&item);
    }
    if (!std::ranges::equal(mapped.items, mapped_.front().items, {}, &Object::name, &Object::name))
      throw std::runtime_error(
          fmt::format("{} is for other points than the node's other inputs", mapped.node->name));
  }
}

Digest Tasks::key(size_t i) const {
  if (mapped_.empty() && files_ == nullptr) return family_;
  std::vector<std::string> parts;
  parts.reserve(mapped_.size() + 1);
  for (const Mapped& mapped : mapped_) parts.push_back(mapped.place + mapped.items[i]->identity());
  std::ranges::sort(parts);
  if (files_ != nullptr) {
    for (const auto& [name, value] : (*files_)[i].items()) {
      if (std::ranges::contains(kUnkeyedFileFields, name)) continue;
      parts.push_back(name + '\0' +
                      (value.is_string() ? value.get<std::string>() : to_line(value)) + '\0');
    }
  }
  return digest_of(std::ranges::fold_left(parts, family_, std::plus()));
}

Json Tasks::own(size_t i) const {
  Json task;
  task["params"] = task["inputs"] = Json::object();
  if (files_ != nullptr) {
    (task["params"][files_param_] = common_["params"][files_param_])["files"].push_back(
        (*files_)[i]);
  }
  const auto same_input = [](const Mapped& a, const Mapped& b) { return a.input == b.input; };
  for (const auto connected : mapped_ | std::views::chunk_by(same_input)) {
    std::vector<Source> sources;
    for (const Mapped& mapped : connected)
      sources.push_back({.node = mapped.node, .items = {mapped.items[i], 1}});
    const Input& input = *connected.front().input;
    task["inputs"][input.name] = describe_input(input, std::move(sources), store_);
  }
  return task;
}

Json Tasks::request(const Json& own) const {
  Json task = common_;
  task.update(own, /*merge_objects=*/true);
  return task;
}

}  // namespace dgprobe::pipeline
