#include "stages/lib/formats/config_reader.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace dgprobe {
namespace {

std::string quote_non_finite(std::string_view text) {
  constexpr std::array<std::string_view, 3> kWords{"-Infinity", "Infinity", "NaN"};
  std::string quoted;
  bool in_string = false;
  while (!text.empty()) {
    const auto* const word =
        std::ranges::find_if(kWords, [&](auto w) { return text.starts_with(w); });
    const bool bare = !in_string && word != kWords.end();
    const size_t escape = text.front() == '\\' ? 1 : 0;
    const std::string_view piece = bare ? *word : text.substr(0, 1 + escape);
    if (piece == "\"") in_string = !in_string;
    quoted += bare ? fmt::format("\"{}\"", piece) : piece;
    text.remove_prefix(piece.size());
  }
  return quoted;
}

}  // namespace

ConfigReader::ConfigReader(std::string file, const std::string& text) : file_(std::move(file)) {
  try {
    json_ = nlohmann::json::parse(quote_non_finite(text));
  } catch (const nlohmann::json::exception& error) {
    throw std::invalid_argument(fmt::format("{} is not valid JSON: {}", file_, error.what()));
  }
  if (!json_.is_object()) throw std::invalid_argument(file_ + " is not a JSON object");
}

nlohmann::json ConfigReader::raw(const std::string& key, const nlohmann::json& fallback) {
  read_.insert(key);
  return json_.value(key, fallback);
}

int64_t ConfigReader::check_count(const std::string& key, const nlohmann::json& value,
                                  int64_t most) const {
  if (!value.is_number() || value < 1 || value > most || value != value.get<int64_t>()) {
    refuse(key, fmt::format("must be a whole number from 1 to {}", most));
  }
  return value;
}

size_t ConfigReader::choice(const std::string& key, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, get(key, choices.front()));
  if (found == choices.end())
    refuse(key, fmt::format("is not supported; dgprobe implements {}", fmt::join(choices, ", ")));
  return static_cast<size_t>(found - choices.begin());
}

void ConfigReader::require(const std::string& key, const nlohmann::json& value) {
  if (raw(key, value) != value) refuse(key, "is not supported; dgprobe implements " + value.dump());
}

void ConfigReader::check_all_read() const {
  for (const auto& [key, value] : json_.items()) {
    if (!key.starts_with('_') && !read_.contains(key))
      refuse(key, "is not an option that dgprobe knows");
  }
}

void ConfigReader::refuse(const std::string& key, const std::string& reason) const {
  constexpr size_t kLongestShown = 120;
  const std::string value = has(key) ? json_[key].dump().substr(0, kLongestShown) : "(absent)";
  throw std::invalid_argument(fmt::format("{}: {} = {} {}", file_, key, value, reason));
}

}  // namespace dgprobe
