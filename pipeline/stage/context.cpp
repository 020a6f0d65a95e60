#include "pipeline/stage/context.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace dgprobe::pipeline {

Context::Context(const Json& task, fs::path scratch, fs::path checkpoint,
                 std::function<void(double)> on_progress)
    : task_(task),
      scratch_(std::move(scratch)),
      checkpoint_(std::move(checkpoint)),
      on_progress_(std::move(on_progress)) {}

const Json& Context::param(const std::string& name) const { return task_.at("params").at(name); }

fs::path Context::path(const std::string& name) const {
  return param(name).at("path").get<std::string>();
}

std::vector<InputFile> Context::files(const std::string& name) const {
  std::vector<InputFile> files;
  for (const Json& file : param(name).at("files")) {
    files.push_back({.name = file.at("name"),
                     .path = file.at("path").get<std::string>(),
                     .in_folder = file.contains("in_folder")});
  }
  return files;
}

const Json& Context::facts(const std::string& input) const { return task_.at("facts").at(input); }

std::vector<InputItem> Context::inputs(const std::string& name) const {
  std::vector<InputItem> items;
  for (const Json& item : task_.at("inputs").at(name)) {
    items.push_back({.path = item.at("path").get<std::string>(),
                     .digest = item.at("digest"),
                     .label = item.value("label", ""),
                     .stage = item.value("stage", ""),
                     .grid = item.value("grid", Json::object())});
  }
  return items;
}

std::vector<std::string> Context::input_names() const {
  std::vector<std::string> names;
  for (const auto& [name, items] : task_.at("inputs").items()) names.push_back(name);
  return names;
}

InputItem Context::input(const std::string& name) const {
  std::vector<InputItem> items = inputs(name);
  if (items.size() != 1) {
    throw std::runtime_error(fmt::format("input '{}' has {} items, not one", name, items.size()));
  }
  return std::move(items.front());
}

fs::path Context::next_path() {
  return scratch_ / std::to_string(products_.items.size() + products_.files.size());
}

ArtifactWriter& Context::output(std::string label) {
  if (writer_) writer_->close();
  const fs::path path = next_path();
  writer_ = std::make_unique<ArtifactWriter>(path);
  products_.items.push_back({.name = std::move(label), .path = path});
  return *writer_;
}

fs::path Context::output_file(const std::string& name, const std::string& folder) {
  fs::path path = next_path();
  products_.files.push_back(
      {.name = (folder.empty() ? "" : folder + "/") + path_component(name), .path = path});
  return path;
}

Products Context::finish() {
  if (writer_) writer_->close();
  return std::move(products_);
}

}  // namespace dgprobe::pipeline
