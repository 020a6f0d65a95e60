#include "pipeline/stage/declaration.hpp"

namespace dgprobe::pipeline {

// NOLINTBEGIN(misc-use-internal-linkage): found by argument-dependent lookup
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Param, name, type, fallback, doc, list, min, max, choices, below,
                                   extensions, by_path, each, hub_files, inherits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Input, name, accepts, each, many, optional, sees_left_out,
                                   on_device)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cost, passes, times, alone)
// NOLINTEND(misc-use-internal-linkage)

namespace {

template <class Stage, class Visit>
void for_each_field(Stage& stage, const Visit& visit) {
  visit("name", stage.name);
  visit("summary", stage.summary);
  visit("inputs", stage.inputs);
  visit("params", stage.params);
  visit("output", stage.output);
  visit("writes", stage.writes);
  visit("quantities", stage.quantities);
  visit("cost", stage.cost);
  visit("needs", stage.needs);
  visit("open", stage.open);
  visit("on_device", stage.on_device);
  visit("inspects", stage.inspects);
  visit("batches", stage.batches);
  visit("source", stage.source);
  visit("code", stage.code);
}

}  // namespace

void to_json(Json& json, const Declaration& stage) {
  for_each_field(stage, [&](const char* name, const auto& field) { json[name] = field; });
}

void from_json(const Json& json, Declaration& stage) {
  for_each_field(stage, [&](const char* name, auto& field) { json.at(name).get_to(field); });
}

std::string describe_type(const Param& param) {
  switch (param.type) {
    case Type::integer:
      return param.list ? "a list of integers" : "an integer";
    case Type::real:
      return param.list ? "a list of numbers" : "a number";
    case Type::boolean:
      return "true or false";
    case Type::text:
      return param.list ? "a list of names" : "text";
    case Type::file:
      return "a file";
    case Type::folder:
      return param.hub_files.empty() ? "a folder" : "a folder or a Hugging Face name";
    case Type::files:
      break;
  }
  return "files or folders";
}

}  // namespace dgprobe::pipeline
