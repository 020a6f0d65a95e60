#include "pipeline/stage/context.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "pipeline/core/digest.hpp"

namespace dgprobe::pipeline {

Context::Context(const Json& task, const Json& own, Places places,
                 std::function<void(double)> on_progress)
    : task_(task), own_(own), places_(std::move(places)), on_progress_(std::move(on_progress)) {}

const Json& Context::field(const char* group, const std::string& name) const {
  const auto own = own_.find(group);
  return own != own_.end() && own->contains(name) ? own->at(name) : task_.at(group).at(name);
}

const Json& Context::param(const std::string& name) const { return field("params", name); }

fs::path Context::path(const std::string& name) const {
  return param(name).at("path").get<std::string>();
}

std::vector<InputFile> Context::files(const std::string& name) const {
  std::vector<InputFile> files;
  for (const Json& file : param(name).at("files")) {
    files.push_back({.name = file.at("name"),
                     .path = file.at("path").get<std::string>(),
                     .in_folder = file.contains("in_folder"),
                     .group = file.value("group", "")});
  }
  return files;
}

const Json& Context::facts(const std::string& input) const { return task_.at("facts").at(input); }

void Context::for_each_input(const std::string& name,
                             const std::function<void(const InputItem&)>& visit) const {
  for (const Json& run : field("inputs", name)) {
    InputItem item{.path = run.at("path").get<std::string>(),
                   .digest = run.at("digest"),
                   .label = run.value("label", ""),
                   .stage = run.value("stage", ""),
                   .grid = run.value("grid", Json::object())};
    const auto offsets = run.find("offsets");
    if (offsets == run.end()) visit(item);
    for (size_t i = 0; offsets != run.end() && i + 1 < offsets->size(); ++i) {
      if (run.contains("labels")) item.label = run["labels"][i];
      item.offset = (*offsets)[i];
      item.size = (*offsets)[i + 1].get<int64_t>() - item.offset;
      visit(item);
    }
  }
}

std::vector<InputItem> Context::inputs(const std::string& name) const {
  std::vector<InputItem> items;
  for_each_input(name, [&](const InputItem& item) { items.push_back(item); });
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

std::string Context::next_path() const {
  return fmt::format("{}/{}-{}", places_.scratch, to_plain(own_.at("key")),
                     products_.items.size() + products_.files.size());
}

void Context::close_item() {
  if (!writer_) return;
  Products::Item& item = products_.items.back();
  if (writer_->held() != nullptr) item.content = digest_of(*writer_->held());
  for (const auto& [name, value] : std::exchange(notes_, {})) writer_->set_attribute(name, value);
  const std::string* held = writer_->held();
  if (held != nullptr && !held->empty() && places_.packs != nullptr) {
    item.place = places_.packs->add(*held);
  } else {
    writer_->close();
  }
  writer_.reset();
}

ArtifactWriter& Context::output(std::string label) {
  close_item();
  const std::string path = next_path();
  writer_ = std::make_unique<ArtifactWriter>(path);
  products_.items.push_back({.label = std::move(label), .place = {.path = path}, .content = {}});
  return *writer_;
}

fs::path Context::output_file(const std::string& name, const std::string& folder) {
  fs::path path = next_path();
  products_.files.push_back(
      {.name = (folder.empty() ? "" : folder + "/") + path_component(name), .path = path});
  return path;
}

Products Context::finish() {
  close_item();
  return std::move(products_);
}

}  // namespace dgprobe::pipeline
