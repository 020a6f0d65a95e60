#include "pipeline/core/units.hpp"

#include <fmt/chrono.h>

#include <charconv>
#include <cmath>

#include "pipeline/core/text.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr double kLargest = 1e18;

std::optional<int64_t> parse(const std::string& text, const std::map<std::string, double>& units) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const auto unit = units.find(lower_case(trimmed(end)));
  if (error != std::errc{} || unit == units.end()) return std::nullopt;
  const double value = number * unit->second;
  return value >= 0 && value < kLargest ? std::optional(std::llround(value)) : std::nullopt;
}

}  // namespace

std::optional<int64_t> parse_size(const std::string& text) {
  std::map<std::string, double> units{{"", 1}, {"b", 1}};
  double size = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    size *= 1024;
    for (const char* suffix : {"", "b", "ib"}) units[prefix + suffix] = size;
  }
  return parse(text, units);
}

std::optional<int64_t> parse_duration(const std::string& text) {
  if (text == "0") return 0;
  return parse(text,
               {{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86'400}, {"w", 604'800}});
}

std::string format_size(int64_t bytes) {
  auto size = static_cast<double>(bytes);
  for (const char* unit : {"B", "KiB", "MiB", "GiB"}) {
    if (size < 1024)
      return fmt::format("{:.{}f} {}", size, bytes < 1024 || size >= 100 ? 0 : 1, unit);
    size /= 1024;
  }
  return fmt::format("{:.1f} TiB", size);
}

std::string format_duration(double seconds) {
  if (seconds < 10) return fmt::format("{:.2g} s", seconds);
  const auto whole = std::lround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole % 3600 / 60);
}

std::string timestamp() {
  return fmt::format("{:%FT%TZ}",
                     std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
}

}  // namespace dgprobe::pipeline
