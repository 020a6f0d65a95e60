// Text as HTML. The command line uses this too, so it needs no LibTorch.
#pragma once

#include <string>

#include "pipeline/core/text.hpp"

namespace dgprobe {

using pipeline::TextTable;

/// Where a published page gets the run's costs and provenance. They differ from run to run, and so
/// cannot be part of a stage's output.
constexpr std::string_view kRunDetails = "<!-- run details -->";

/// Safe as an element's text, and within an attribute's quotes.
inline std::string html_text(std::string_view text) {
  static const pipeline::Replacements kEscapes{
      {"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}};
  return pipeline::replaced(text, kEscapes);
}

inline std::string html_element(const std::string& tag, std::string_view text) {
  return "<" + tag + ">" + html_text(text) + "</" + tag + ">\n";
}

inline std::string to_html(const TextTable& table) {
  std::string html = "<div class=\"scroll\"><table>\n";
  for (const auto& row : table) {
    html += "<tr>";
    for (const std::string& cell : row)
      html += html_element(&row == &table.front() ? "th" : "td", cell);
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

}  // namespace dgprobe
