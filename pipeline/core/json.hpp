#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>

namespace dgprobe::pipeline {

/// Objects keep their keys sorted, so equal values have equal text.
using Json = nlohmann::json;

/// One line of JSON. Bytes that are not UTF-8, as an error message may quote, become U+FFFD.
inline std::string to_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline bool is_utf8(const std::string& text) {
  const auto is_ascii = [](unsigned char c) { return c < 0x80; };
  return std::ranges::all_of(text, is_ascii) || Json::parse(to_line(text)) == text;
}

/// A value as a user would type it: text has no quotes, and a whole number no fraction.
inline std::string to_plain(const Json& value) {
  if (value.is_string()) return value;
  std::string text = to_line(value);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

/// A grid point as "a=1,b=2".
inline std::string to_coordinates(const Json& grid) {
  std::string text;
  for (const auto& [axis, value] : grid.items()) {
    text += (text.empty() ? "" : ",") + axis + "=" + to_plain(value);
  }
  return text;
}

}  // namespace dgprobe::pipeline
