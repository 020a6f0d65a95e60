#include "pipeline/store/key.hpp"

namespace dgprobe::pipeline {

Json keyed_fields(const Declaration& stage, Json task) {
  Json fields;
  for (const char* name : {"stage", "code", "device", "params", "inputs", "facts", "left_out"}) {
    if (const auto field = task.find(name); field != task.end()) fields[name] = std::move(*field);
  }
  for (const Param& param : stage.params) {
    if (!param.is_path()) continue;
    Json& value = fields.at("params").at(param.name);
    value.erase("path");
    value.erase("origin");
    value.erase("passed_over");
    for (Json& file : value.at("files")) {
      for (const char* name : kUnkeyedFileFields) file.erase(name);
    }
  }
  if (fields.contains("inputs")) {
    for (Json& items : fields["inputs"]) {
      for (Json& item : items) item.erase("path");
    }
  }
  return fields;
}

void change_paths(Json& task, const std::function<fs::path(const fs::path&)>& change) {
  const auto replace = [&](Json& holder, const char* field) {
    if (holder.contains(field) && !to_plain(holder[field]).empty())
      holder[field] = change(to_plain(holder[field]));
  };
  replace(task, "folder");
  for (Json& value : task["params"]) {
    if (!value.contains("files")) continue;
    replace(value, "path");
    for (Json& file : value["files"]) replace(file, "path");
  }
  for (Json& items : task["inputs"]) {
    for (Json& item : items) replace(item, "path");
  }
}

}  // namespace dgprobe::pipeline
