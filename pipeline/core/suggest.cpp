#include "pipeline/core/suggest.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "pipeline/core/text.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr size_t kLongestCompared = 64;
constexpr size_t kMostListed = 16;

std::string comparable(std::string_view name) {
  return lower_case(std::string(name.substr(0, kLongestCompared)));
}

}  // namespace

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t substituted = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substituted, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string nearest(std::string_view name, const std::vector<std::string>& valid) {
  const std::string typed = comparable(name);
  const auto best = std::ranges::min_element(valid, {}, [&](const std::string& candidate) {
    return edit_distance(typed, comparable(candidate));
  });
  return best == valid.end() ? "" : *best;
}

std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& valid) {
  std::string message = fmt::format("unknown {} '{}'", what, name);
  if (valid.empty()) return message + "; there are none";
  std::string meant = nearest(name, valid);
  // As `flipd` is a part of `lid_flipd`, and of `flipd[t=4]`.
  const auto longer = std::ranges::find_if(
      valid, [&](const std::string& one) { return name.size() > 2 && one.contains(name); });
  if (longer != valid.end() && edit_distance(comparable(name), comparable(meant)) > 1)
    meant = *longer;
  message += fmt::format("; did you mean '{}'?", meant);
  if (valid.size() > 1 && valid.size() <= kMostListed) {
    message += fmt::format(" (valid: {})", fmt::join(valid, ", "));
  }
  return message;
}

}  // namespace dgprobe::pipeline
