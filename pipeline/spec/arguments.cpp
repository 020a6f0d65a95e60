#include "pipeline/spec/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "pipeline/core/suggest.hpp"
#include "pipeline/spec/paths.hpp"

namespace dgprobe::pipeline {
namespace {

/// Every integer up to here is exact in a double.
constexpr double kLargestExact = 9007199254740992.0;

template <class Number>
std::optional<Number> parse(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

[[noreturn]] void wrong_type(const Param& param, const Value& value) {
  value.fail(
      fmt::format("'{}' must be {}, not {}", param.name, describe_type(param), value.describe()));
}

Json to_number(const Param& param, const Value& value) {
  const std::optional<double> real = parse<double>(value.text);
  if (!real || !std::isfinite(*real)) wrong_type(param, value);
  if (*real < param.min || *real > param.max) {
    const bool low = *real < param.min;
    value.fail(fmt::format("'{}' must be at {} {}, not {}", param.name, low ? "least" : "most",
                           low ? param.min : param.max, value.text));
  }
  if (param.type == Type::real) return *real + 0.0;  // -0 and 0 share a key
  if (const std::optional<int64_t> integer = parse<int64_t>(value.text)) return *integer;
  if (*real != std::floor(*real) || std::abs(*real) > kLargestExact) wrong_type(param, value);
  return static_cast<int64_t>(*real);
}

Json to_boolean(const Param& param, const Value& value) {
  for (const char* word : {"true", "True", "TRUE", "yes", "on"}) {
    if (value.text == word) return true;
  }
  for (const char* word : {"false", "False", "FALSE", "no", "off"}) {
    if (value.text == word) return false;
  }
  wrong_type(param, value);
}

Json to_scalar(const Param& param, const Value& value) {
  if (value.kind != Value::Kind::scalar) wrong_type(param, value);
  if (param.type == Type::boolean) return to_boolean(param, value);
  if (param.type != Type::text) return to_number(param, value);
  if (!param.choices.empty() && !std::ranges::contains(param.choices, value.text)) {
    value.fail(unknown_name(fmt::format("value of '{}':", param.name), value.text, param.choices));
  }
  return value.text;
}

}  // namespace

Json to_argument(const Param& param, const Value& value) {
  if (param.is_path()) return resolve_paths(param, value);
  if (!param.list) return to_scalar(param, value);
  Json list = Json::array();
  for (const Value* item : value.flattened()) list.push_back(to_scalar(param, *item));
  return list;
}

}  // namespace dgprobe::pipeline
