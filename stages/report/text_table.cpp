#include "stages/report/text_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <sstream>
#include <utility>

namespace dgprobe {
namespace {

using pipeline::replaced;
using pipeline::Replacements;

template <class Escape>
std::string joined(std::vector<std::string> cells, std::string_view separator,
                   const Escape& escape) {
  for (std::string& cell : cells) cell = escape(cell);
  return fmt::format("{}", fmt::join(cells, separator));
}

bool is_number(std::string_view text) {
  double number = 0;
  return std::from_chars(text.begin(), text.end(), number).ptr == text.end();
}

std::string latex_cell(const std::string& cell) {
  static const Replacements kEscapes{{"\\", "\\textbackslash{}"},
                                     {"~", "\\textasciitilde{}"},
                                     {"^", "\\textasciicircum{}"},
                                     {"<", "\\textless{}"},
                                     {">", "\\textgreater{}"},
                                     {"|", "\\textbar{}"},
                                     {"&", "\\&"},
                                     {"%", "\\%"},
                                     {"$", "\\$"},
                                     {"#", "\\#"},
                                     {"_", "\\_"},
                                     {"{", "\\{"},
                                     {"}", "\\}"},
                                     {"[", "{[}"},
                                     {"–", "--"},
                                     {"≥", "$\\geq$"},
                                     {"≤", "$\\leq$"},
                                     {"\n", " "}};
  return replaced(cell, kEscapes);
}

/// A file's name may hold anything, and must not drive the terminal.
std::string terminal_cell(std::string cell) {
  std::ranges::replace_if(cell, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return cell;
}

size_t characters(const std::string& text) {
  return static_cast<size_t>(
      std::ranges::count_if(text, [](unsigned char c) { return (c & 0xc0U) != 0x80; }));
}

}  // namespace

std::string csv_cell(std::string cell) {
  if (cell.find_first_of("=+-@\t\r") == 0 && !is_number(cell)) cell.insert(0, "'");
  if (cell.find_first_of(",\"\r\n") == std::string::npos) return cell;
  return '"' + replaced(cell, {{"\"", "\"\""}}) + '"';
}

std::string to_csv(const TextTable& table) {
  std::string text;
  for (const auto& row : table) text += joined(row, ",", csv_cell) + '\n';
  return text;
}

std::string markdown_text(const std::string& text) {
  static const Replacements kEscapes{{"|", "\\|"}, {"\\", "\\\\"}, {"*", "\\*"},   {"`", "\\`"},
                                     {"[", "\\["}, {"<", "&lt;"},  {"&", "&amp;"}, {"\n", " "}};
  return replaced(text, kEscapes);
}

std::string to_markdown(const TextTable& table, bool numeric) {
  std::string text;
  for (const auto& row : table) {
    text += "| " + joined(row, " | ", markdown_text) + " |\n";
    if (&row == &table.front())
      text += fmt::format(
          "|---|{}\n",
          fmt::join(std::vector<std::string>(row.size() - 1, numeric ? "--:|" : "---|"), ""));
  }
  return text;
}

std::string to_latex(const TextTable& table) {
  std::string text = fmt::format("\\begin{{tabular}}{{l{}}}\n\\hline\n",
                                 std::string(table.front().size() - 1, 'r'));
  for (const auto& row : table) {
    text += joined(row, " & ", latex_cell) + " \\\\\n";
    if (&row == &table.front()) text += "\\hline\n";
  }
  return text + "\\hline\n\\end{tabular}\n";
}

std::string to_columns(const TextTable& table) {
  std::vector<size_t> widths(table.front().size());
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], characters(row[i]));
  }
  std::string text;
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) {
      text += terminal_cell(row[i]) + std::string(widths[i] - characters(row[i]) + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string to_paragraph(const std::string& text) {
  constexpr size_t kWidth = 100;
  std::string paragraph;
  std::string line = " ";
  std::istringstream words(text);
  for (std::string word; words >> word; line += " " + word) {
    if (characters(line) + characters(word) >= kWidth)
      paragraph += std::exchange(line, "   ") + '\n';
  }
  return paragraph + line + '\n';
}

std::string exact_text(double value) { return std::isnan(value) ? "" : fmt::format("{}", value); }

std::string rounded_text(double value) {
  if (std::isnan(value)) return "";
  const double size = std::abs(value);
  return size >= 999.5 && size < 1e7 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

}  // namespace dgprobe
