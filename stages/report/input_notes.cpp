#include "stages/report/input_notes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "pipeline/core/text.hpp"

namespace dgprobe {
namespace {

constexpr size_t kMostLines = 6;

/// Tells whether a note has a part unlike any before it, but for its numbers and quoted names.
class Kinds {
 public:
  bool add(const std::string& note) {
    const size_t before = seen_.size();
    for (const auto part : std::views::split(note, std::string_view("; "))) {
      const std::string_view words(part.begin(), part.end());
      seen_.emplace(words.substr(0, words.find_first_of("-0123456789\"")));
    }
    return seen_.size() > before;
  }

 private:
  std::set<std::string> seen_;
};

}  // namespace

TextTable input_notes(const Context& context) {
  TextTable table{{"input", "used", "note"}};
  for (const auto& [name, reason] : context.left_out())
    table.push_back({name, "no", "it " + reason});
  context.for_each_input("points", [&](const pipeline::InputItem& item) {
    const pipeline::ArtifactReader point = item.open();
    if (point.has_attribute("note"))
      table.push_back({item.label, "yes", point.attribute<std::string>("note")});
  });
  Kinds kinds;
  TextTable sorted;
  TextTable repeats;
  for (auto& row : table) (kinds.add(row.back()) ? sorted : repeats).push_back(std::move(row));
  sorted.append_range(repeats);
  return sorted;
}

std::string input_notes_in_words(const TextTable& notes) {
  Kinds kinds;
  std::vector<std::string> lines;
  size_t more = 0;
  for (const auto& row : notes) {
    if (row[1] != "yes") continue;
    if (kinds.add(row.back()) && lines.size() < kMostLines) {
      lines.push_back(fmt::format("{} was {}.", row.front(), row.back()));
    } else {
      ++more;
    }
  }
  if (lines.empty()) return "";
  return pipeline::printable(
      fmt::format("{}{}\n", fmt::join(lines, "\n"),
                  more > 0 ? fmt::format(" inputs.csv has notes on {} more.", more) : ""));
}

}  // namespace dgprobe
