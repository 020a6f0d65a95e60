#include "pipeline/spec/open_stage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "pipeline/core/suggest.hpp"
#include "pipeline/spec/paths.hpp"
#include "pipeline/spec/shell_line.hpp"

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

/// The NAME of the DG_NAME that starts there.
std::string variable_at(const std::string& text, size_t at) {
  const auto first = text.begin() + static_cast<std::ptrdiff_t>(at) + 3;
  return {first, std::find_if_not(first, text.end(), is_word_letter)};
}

/// The shell would take a misspelt one as empty, and a sweep over it would change nothing.
void refuse_unknown_variables(const Value& node, const std::map<std::string, Value>& params) {
  std::vector<std::string> valid{"DG_IN", "DG_OUT", "DG_CPUS"};
  for (const auto& [name, value] : params) valid.push_back("DG_" + name);
  for (const char* section : {"with", "grid"}) {
    for (const Value& value : node.at(section).children) {
      if (value.name != "run" && value.name != "files") valid.push_back("DG_" + value.name);
    }
  }
  const Value& line = node.at("with").at("run");
  const std::string_view text = line.text;
  for (size_t at = text.find("DG_"); at != std::string::npos; at = text.find("DG_", at + 1)) {
    const std::string name = "DG_" + variable_at(line.text, at);
    const std::string_view before = text.substr(0, at);
    const std::string_view after = text.substr(at + name.size());
    if (after.starts_with('=')) valid.push_back(name);
    const bool read = before.ends_with('$') || (before.ends_with("${") && after.starts_with('}'));
    if (read && !std::ranges::contains(valid, name))
      line.fail(unknown_name("variable", name, valid));
  }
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
  refuse_unknown_variables(node, params);
  if (params.empty()) return;
  std::string line = node.at("with").at("run").text;
  const Json files =
      resolve_paths(*find_named(stage.params, "files"), node.at("with").at("files")).at("files");
  std::vector<fs::path> scripts;
  for (const Json& file : files) {
    if (files.size() <= kMostScripts) scripts.emplace_back(to_plain(file.at("path")));
  }
  for (const auto& [name, path] :
       FileFinder().named_by(line, fs::current_path() / node.name_where.origin->folder)) {
    if (is_source(path)) scripts.push_back(path);
  }
  for (const fs::path& path : scripts) {
    if (fs::file_size(path) <= kLargestScript) line += '\n' + read_file(path);
  }
  for (size_t at = line.find("DG_"); at != std::string::npos; at = line.find("DG_", at + 1)) {
    const std::string name = variable_at(line, at);
    if (params.contains(name) && node.at("with").find(name) == nullptr &&
        node.at("grid").find(name) == nullptr)
      node["with"][name] = params.at(name);
  }
}

}  // namespace dgprobe::pipeline
