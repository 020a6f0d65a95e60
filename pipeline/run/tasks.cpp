#include "pipeline/run/tasks.hpp"

#include <fmt/format.h>

#include <algorithm>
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
    return std::ranges::lexicographical_compare(a.items, b.items, {}, &Object::digest,
                                                &Object::digest);
  });
  Json items = Json::array();
  for (const Source& source : sources) {
    for (const Object& object : source.items) {
      Json& item = items.emplace_back();
      item["digest"] = object.digest;
      item["path"] = store.item_path(object.digest);
      if (!input.each) item["label"] = object.name;
      if (input.many) item["stage"] = source.node->stage->name;
      if (input.many) item["grid"] = source.node->grid;
    }
  }
  return items;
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

/// The node's sources that it takes item by item.
std::vector<size_t> mapped_sources(const Node& node) {
  std::vector<size_t> sources;
  for (const Input& input : node.stage->inputs) {
    if (input.each) sources.append_range(node.inputs.at(input.name));
  }
  return sources;
}

}  // namespace

Tasks::Tasks(const Graph& graph, size_t node, const std::vector<NodeResult>& results,
             const Session& session)
    : graph_(graph),
      node_(graph[node]),
      results_(results),
      session_(session),
      common_(session.task_for(node_)) {
  const std::vector<size_t> sources = mapped_sources(node_);
  for (const size_t source : sources) failed_items_.insert_range(results[source].failed_items);
  for (const size_t source : sources) {
    std::vector<const Object*>& items = mapped_[source];
    for (const Object& item : results[source].output.items) {
      if (!failed_items_.contains(item.name)) items.push_back(&item);
    }
    if (!std::ranges::equal(items, mapped_[sources.front()], {}, &Object::name, &Object::name))
      throw std::runtime_error(
          fmt::format("{} is for other points than the node's other inputs", graph[source].name));
  }
  for (const Param& param : node_.stage->params) {
    if (!param.each) continue;
    files_param_ = param.name;
    files_ = std::exchange(common_["params"][param.name]["files"], Json::array());
  }
}

Json Tasks::request(size_t i) const {
  Json task = common_;
  if (!files_.empty()) task["params"][files_param_]["files"].push_back(files_[i]);
  Json& inputs = task["inputs"] = Json::object();
  for (const Input& input : node_.stage->inputs) {
    if (node_.stage->open) {
      inputs[input.name] =
          describe_files(graph_, node_, node_.inputs.at(input.name), results_, session_.store);
      continue;
    }
    std::vector<Source> sources;
    for (const size_t source : node_.inputs.at(input.name)) {
      const Output& output = results_[source].output;
      if (input.sees_left_out && !output.left_out.empty()) task["left_out"].update(output.left_out);
      if (input.sees_left_out && !results_[source].failed_items.empty())
        task["left_out"].update(results_[source].failed_items);
      sources.push_back(
          {.node = &graph_[source],
           .items = input.each ? std::span(mapped_.at(source)[i], 1) : std::span(output.items)});
    }
    inputs[input.name] = describe_input(input, std::move(sources), session_.store);
  }
  return task;
}

Digest Tasks::key(size_t i) const { return key_of(*node_.stage, request(i)); }

}  // namespace dgprobe::pipeline
