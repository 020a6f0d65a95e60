#include "stages/report/input_notes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/core/text.hpp"

namespace dgprobe {

TextTable input_notes(const Context& context) {
  TextTable table{{"input", "used", "note"}};
  for (const auto& [name, reason] : context.left_out())
    table.push_back({name, "no", "it " + reason});
  for (const auto& item : context.inputs("points")) {
    const pipeline::ArtifactReader point = item.open();
    if (point.has_attribute("note"))
      table.push_back({item.label, "yes", point.attribute<std::string>("note")});
  }
  return table;
}

std::string input_notes_in_words(const TextTable& notes) {
  const auto first = std::ranges::find_if(notes, [](const auto& row) { return row[1] == "yes"; });
  if (first == notes.end()) return "";
  const auto more = notes.end() - first - 1;
  return pipeline::printable(
      fmt::format("{} was {}.{}\n", first->front(), first->back(),
                  more > 0 ? fmt::format(" inputs.csv has notes on {} more.", more) : ""));
}

}  // namespace dgprobe
