#include "pipeline/store/output.hpp"

#include <ranges>

namespace dgprobe::pipeline {
namespace {

std::vector<Object> objects_in(const Json& runs) {
  std::vector<Object> objects;
  for (const Json& run : runs) {
    const Digest digest = run.at("digest");
    if (!run.contains("offsets")) {
      objects.push_back(
          {.name = run.at("name"), .digest = digest, .content = run.value("content", "")});
      continue;
    }
    const std::vector<int64_t> offsets = run.at("offsets");
    const Json& names = run.at("names");
    const Json& contents = run.at("contents");
    for (size_t i = 0; i < names.size(); ++i) {
      objects.push_back({.name = names[i],
                         .digest = digest,
                         .content = contents.at(i),
                         .offset = offsets.at(i),
                         .size = offsets.at(i + 1) - offsets.at(i)});
    }
  }
  return objects;
}

}  // namespace

std::vector<std::span<const Object>> runs_of(std::span<const Object> objects) {
  const auto follows = [](const Object& a, const Object& b) {
    return a.is_packed() && a.offset + a.size == b.offset && a.digest == b.digest;
  };
  return {std::from_range, objects | std::views::chunk_by(follows)};
}

Json offsets_of(std::span<const Object> run) {
  Json offsets = Json::array({run.front().offset});
  for (const Object& item : run) offsets.push_back(item.offset + item.size);
  return offsets;
}

Json json_of(std::span<const Object> objects) {
  Json runs = Json::array();
  for (const std::span<const Object> run : runs_of(objects)) {
    const Object& first = run.front();
    Json& entry = runs.emplace_back(Json{{"digest", first.digest}});
    if (!first.is_packed()) {
      entry["name"] = first.name;
      if (!first.content.empty()) entry["content"] = first.content;
      continue;
    }
    entry["offsets"] = offsets_of(run);
    Json& names = entry["names"];
    Json& contents = entry["contents"];
    for (const Object& item : run) {
      names.push_back(item.name);
      contents.push_back(item.content);
    }
  }
  return runs;
}

void to_json(Json& json, const Output& output) {
  json = {{"text", output.text}, {"usage", output.usage}};
  json["items"] = json_of(output.items);
  json["files"] = json_of(output.files);
  if (!output.left_out.empty()) json["left_out"] = output.left_out;
  if (!output.batch.empty()) json["batch"] = output.batch;
}

void from_json(const Json& json, Output& output) {
  output = {.items = objects_in(json.at("items")),
            .files = objects_in(json.at("files")),
            .text = json.at("text"),
            .usage = json.value("usage", Usage()),
            .left_out = json.value("left_out", Output().left_out),
            .batch = json.value("batch", "")};
}

}  // namespace dgprobe::pipeline
