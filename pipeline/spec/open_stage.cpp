#include "pipeline/spec/open_stage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "pipeline/core/suggest.hpp"
#include "pipeline/spec/paths.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr size_t kMostScripts = 200;
constexpr uintmax_t kLargestScript = 256 << 10;

bool is_word_letter(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

void check_variable(const Value& member) {
  const std::string& name = member.name;
  if (name.empty() || !std::ranges::all_of(name, is_word_letter))
    member.name_where.fail(fmt::format("'{}' may hold only letters, digits and _", name));
  if (name == "IN" || name == "OUT" || name == "CPUS")
    member.name_where.fail(fmt::format("DG_{} is dgprobe's own", name));
}

}  // namespace

Declaration closed_for(Declaration stage, const Value& node) {
  for (const Value& input : node.at("in").members("'in'")) {
    check_variable(input);
    stage.inputs.push_back({.name = input.name, .accepts = "", .many = true});
  }
  const std::vector<std::string> own = names_of(stage.params);
  for (const char* section : {"with", "grid"}) {
    for (const Value& value : node.at(section).members(section)) {
      if (find_named(stage.params, value.name) != nullptr) continue;
      check_variable(value);
      // Taken as a variable, it would leave the files out of the key.
      if (value.name == "file") value.name_where.fail(unknown_name("parameter", value.name, own));
      stage.params.push_back(
          {.name = value.name,
           .type = Type::text,
           .list = value.kind == Value::Kind::list && section == std::string_view("with"),
           .open = true});
    }
  }
  return stage;
}

void pass_named_params(Value& node, const Declaration& stage,
                       const std::map<std::string, Value>& params) {
  if (params.empty()) return;
  std::string line = node.at("with").at("run").text;
  const Json files =
      resolve_paths(*find_named(stage.params, "files"), node.at("with").at("files")).at("files");
  for (const Json& file : files) {
    const fs::path path = to_plain(file.at("path"));
    if (files.size() <= kMostScripts && fs::file_size(path) <= kLargestScript)
      line += '\n' + read_file(path);
  }
  for (size_t at = line.find("DG_"); at != std::string::npos; at = line.find("DG_", at + 1)) {
    const auto first = line.begin() + static_cast<std::ptrdiff_t>(at) + 3;
    const std::string name(first, std::find_if_not(first, line.end(), is_word_letter));
    if (params.contains(name) && node.at("with").find(name) == nullptr &&
        node.at("grid").find(name) == nullptr)
      node["with"][name] = params.at(name);
  }
}

}  // namespace dgprobe::pipeline
