#include "pipeline/spec/value.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <unordered_map>

#include "pipeline/core/error.hpp"
#include "pipeline/core/suggest.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr uintmax_t kLargestFile = 8 << 20;
constexpr size_t kMostText = 64 << 20;

class Converter {
 public:
  explicit Converter(Location start) : start_(std::move(start)) {}

  [[nodiscard]] Location at(const YAML::Mark& mark) const {
    return {.origin = start_.origin, .line = start_.line == 0 ? 0 : std::max(mark.line + 1, 1)};
  }

  Value convert(const YAML::Node& node, size_t depth) {
    Value value{.where = at(node.Mark())};
    if (++values_ > kMostValues || depth > kMostDepth || text_ > kMostText) {
      value.fail(fmt::format(
          "with its aliases expanded, this passes the limit of {} values, {} levels or {} MiB",
          kMostValues, kMostDepth, kMostText >> 20));
    }
    if (node.IsScalar()) {
      value.kind = Value::Kind::scalar;
      value.text = node.Scalar();
      text_ += value.text.size();
    } else if (node.IsSequence()) {
      value.kind = Value::Kind::list;
      for (const YAML::Node& item : node) value.children.push_back(convert(item, depth + 1));
    } else if (node.IsMap()) {
      value.kind = Value::Kind::map;
      value.children = convert_members(node, depth + 1);
    }
    return value;
  }

 private:
  std::vector<Value> convert_members(const YAML::Node& map, size_t depth) {
    std::vector<Value> members;
    std::unordered_map<std::string, int> lines;
    for (const auto& entry : map) {
      const Value key = convert(entry.first, depth);
      const auto [first, fresh] = lines.emplace(key.scalar("a key"), key.where.line);
      if (!fresh) {
        key.fail(
            fmt::format("duplicate key '{}', first given on line {}", key.text, first->second));
      }
      Value& member = members.emplace_back(convert(entry.second, depth));
      member.name = key.text;
      member.name_where = key.where;
      // The parser puts an empty value at whatever follows it.
      if (member.kind == Value::Kind::null) member.where = key.where;
    }
    return members;
  }

  Location start_;
  size_t values_ = 0;
  size_t text_ = 0;
};

/// The parser's own messages do not name the causes that an editor does not show.
const char* invisible_cause(const std::string& text) {
  if (text.contains("\n\t")) return "; indent with spaces, not tabs";
  if (text.contains("\u00a0")) return "; it holds a no-break space, as pasted text can";
  if (text.contains("run: ") && text.contains("${"))
    return "; quote a shell line that has braces, or write it after `run: |`";
  const bool only_returns = text.contains('\r') && !text.contains('\n');
  return only_returns ? "; save it with LF or CRLF line endings" : "";
}

void flatten(const Value& value, std::vector<const Value*>& leaves) {
  if (value.kind != Value::Kind::list) {
    leaves.push_back(&value);
    return;
  }
  for (const Value& item : value.children) flatten(item, leaves);
}

}  // namespace

Location Location::of_option(std::string option) {
  return {.origin = std::make_shared<Origin>(Origin{.name = std::move(option), .folder = {}})};
}

std::string Location::text() const {
  return line == 0 ? origin->name : fmt::format("{}:{}", origin->name, line);
}

void Location::fail(const std::string& message) const {
  throw InputError(fmt::format("{}: {}", text(), message));
}

Value Value::literal(const std::string& text, Location where) {
  return {.kind = Kind::scalar,
          .text = text.starts_with('$') ? "$" + text : text,
          .where = std::move(where)};
}

Value Value::literals(const std::vector<std::string>& texts, const Location& where) {
  Value list{.kind = Kind::list, .where = where};
  for (const std::string& text : texts) list.children.push_back(literal(text, where));
  return list;
}

const Value* Value::find(std::string_view member) const {
  return kind == Kind::map ? find_named(children, member) : nullptr;
}

const Value& Value::at(std::string_view member) const {
  static const Value absent;
  const Value* value = find(member);
  return value != nullptr ? *value : absent;
}

Value& Value::operator[](const std::string& member) {
  const auto index = std::ranges::find(members(name), member, &Value::name) - children.cbegin();
  kind = Kind::map;
  if (index == std::ssize(children)) {
    children.push_back({.where = where, .name = member, .name_where = where});
  }
  return children[static_cast<size_t>(index)];
}

const std::vector<Value>& Value::members(std::string_view what) const {
  if (kind != Kind::map && kind != Kind::null) {
    fail(fmt::format("{} must be a map of `name: value`, not {}", what, describe()));
  }
  return children;
}

void Value::check_members(std::string_view what, const std::vector<std::string>& valid) const {
  for (const Value& member : members(name.empty() ? "the file" : "'" + name + "'")) {
    if (!std::ranges::contains(valid, member.name)) {
      member.name_where.fail(unknown_name(what, member.name, valid));
    }
  }
}

std::vector<const Value*> Value::flattened() const {
  std::vector<const Value*> leaves;
  if (kind != Kind::null) flatten(*this, leaves);
  return leaves;
}

const std::string& Value::scalar(std::string_view what) const {
  if (kind != Kind::scalar) fail(fmt::format("{} must be text, not {}", what, describe()));
  return text;
}

std::string Value::describe() const {
  if (kind == Kind::scalar) return "'" + text + "'";
  if (kind == Kind::null) return "nothing";
  return kind == Kind::list ? "a list" : "a map";
}

void Value::fail(const std::string& message) const {
  // --model and --input stand for themselves, but --set changes a place in a file.
  const bool in_file = where.line != 0 || where.origin->name.starts_with("--set");
  where.fail(used_at.origin && in_file ? fmt::format("{} (used at {})", message, used_at.text())
                                       : message);
}

Value parse_yaml(const std::string& text, const Location& start) {
  Converter converter(start);
  try {
    const std::vector<YAML::Node> documents = YAML::LoadAll(text);
    for (size_t i = 1; i < documents.size(); ++i) {
      if (!documents[i].IsNull()) converter.at(documents[i].Mark()).fail("a second YAML document");
    }
    return documents.empty() ? Value{.where = start} : converter.convert(documents.front(), 0);
  } catch (const YAML::Exception& error) {
    converter.at(error.mark).fail("not valid YAML: " + error.msg + invisible_cause(text));
  }
}

Value read_yaml(const fs::path& path) {
  if (!fs::is_regular_file(path)) throw InputError(path.string() + ": no such file");
  if (fs::file_size(path) > kLargestFile) {
    throw InputError(fmt::format("{}: larger than {} MiB", path.string(), kLargestFile >> 20));
  }
  const Origin origin{.name = path.string(), .folder = path.parent_path()};
  return parse_yaml(read_file(path), {.origin = std::make_shared<Origin>(origin), .line = 1});
}

}  // namespace dgprobe::pipeline
