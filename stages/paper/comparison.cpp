#include "stages/paper/comparison.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <ranges>

#include "stages/report/html.hpp"

namespace dgprobe {
namespace {

TextTable transpose(const TextTable& table) {
  TextTable turned(table.front().size());
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) turned[i].push_back(row[i]);
  }
  return turned;
}

}  // namespace

std::vector<std::pair<std::string, std::vector<std::string>>> read_published(
    const Context& context, const std::string& section) {
  if (context.files("published").empty()) return {};
  std::vector<std::pair<std::string, std::vector<std::string>>> entries;
  for (const auto& entry : YAML::LoadFile(context.path("published").string())[section]) {
    entries.emplace_back(entry.first.Scalar(), entry.second.IsScalar()
                                                   ? std::vector{entry.second.Scalar()}
                                                   : entry.second.as<std::vector<std::string>>());
  }
  return entries;
}

void write_table(Context& context, const TableText& text, const TextTable& exact,
                 const TextTable& shown) {
  const std::string line =
      pipeline::replaced(text.title + " " + text.caption, {{"\n", " "}, {"\r", " "}});
  pipeline::write_file(context.output_file(text.name + ".csv"), to_csv(exact));
  pipeline::write_file(context.output_file(text.name + ".md"),
                       to_markdown(shown) + "\n" + markdown_text(line) + "\n");
  pipeline::write_file(context.output_file(text.name + ".tex"),
                       "% " + line + "\n" + to_latex(shown));
  write_exhibit(context, text.name, html_figure(to_html(shown), text.title, text.caption));
}

Comparison::Comparison(const Context& context, const std::string& section,
                       const std::string& first_column)
    : exact_{{first_column}},
      shown_{{first_column}},
      details_{{first_column, "quantity", "median", "min", "max", "status", "published"}} {
  const auto columns = read_published(context, section);
  for (const auto& [column, values] : columns) {
    for (size_t i = 0; i < values.size(); ++i)
      published_[{columns.front().second.at(i), column}] = values[i];
  }
}

void Comparison::add_row(const std::string& key) {
  exact_.push_back({key});
  shown_.push_back({key});
}

void Comparison::add_cell(const std::string& column, const std::string& exact,
                          const std::string& shown) {
  if (exact_.size() == 2) {
    exact_.front().push_back(column);
    shown_.front().push_back(column);
  }
  exact_.back().push_back(exact);
  shown_.back().push_back(shown);
}

void Comparison::add_text(const std::string& column, const std::string& text) {
  add_cell(column, text, text);
}

void Comparison::add(const std::string& column, const Selection& rows) {
  const std::string key = exact_.back().front();
  const auto found = published_.find({key, column});
  const std::string paper = found != published_.end() ? found->second : "";
  const Estimate median = rows.median();
  const bool has_value = !std::isnan(median.value);
  const auto text = [&](const Estimate& estimate, const std::string& number) {
    if (column != "certified" || std::isnan(estimate.value)) return number;
    return std::string(estimate.value == 1 ? "true" : "false");
  };
  // A certificate that rests on a lower bound of ρ may be withdrawn.
  const bool doubtful = column == "certified" && has_value && median.status != Status::ok;
  const std::string ours =
      rows.rows.empty() ? "–" : text(median, marked_text(median)) + (doubtful ? "?" : "");
  add_cell(column, text(median, exact_text(median.value)),
           paper.empty() ? ours : ours + " (" + paper + ")");
  details_.push_back({key, column, exact_text(median.value),
                      has_value ? exact_text(std::ranges::min(rows.values())) : "",
                      has_value ? exact_text(std::ranges::max(rows.values())) : "",
                      rows.rows.empty() ? "not_run" : std::string(name_of(median.status)), paper});
}

void Comparison::write(Context& context, const TableText& text, bool transposed) const {
  TableText keyed = text;
  keyed.caption +=
      std::string(std::ranges::all_of(details_ | std::views::drop(1),
                                      [](const auto& row) { return row.back().empty(); })
                      ? ""
                      : " The published values are in brackets.") +
      " ≥ and ≤ mark bounds, and ? what is unresolved.";
  const TextTable shown = transposed ? transpose(shown_) : shown_;
  write_table(context, keyed, exact_, shown);
  pipeline::write_file(context.output_file(text.name + "_details.csv"), to_csv(details_));
  context.print(to_columns({{text.title}}) + to_columns(shown) + to_paragraph(keyed.caption));
}

}  // namespace dgprobe
