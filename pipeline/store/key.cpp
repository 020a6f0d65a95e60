#include "pipeline/store/key.hpp"

namespace dgprobe::pipeline {
namespace {

void erase_paths(Json& files) {
  for (Json& file : files) file.erase("path");
}

}  // namespace

Json keyed_fields(const Declaration& stage, const Json& task) {
  Json fields;
  for (const char* name : {"stage", "code", "device", "params", "inputs", "facts"}) {
    if (const auto field = task.find(name); field != task.end()) fields[name] = *field;
  }
  for (const Param& param : stage.params) {
    if (!param.is_path()) continue;
    Json& value = fields.at("params").at(param.name);
    value.erase("path");
    value.erase("origin");
    erase_paths(value.at("files"));
  }
  if (fields.contains("inputs")) {
    for (Json& items : fields["inputs"]) erase_paths(items);
  }
  return fields;
}

}  // namespace dgprobe::pipeline
