#include "stages/lib/formats/columns.hpp"

#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <regex>

#include "stages/lib/formats/records.hpp"
#include "stages/lib/formats/refusal.hpp"

namespace dgprobe {
namespace {

constexpr size_t kMostListed = 12;
constexpr size_t kLongestName = 60;

bool is_index_or_label(const Table& table, size_t place) {
  static const std::regex unnamed(R"(Unnamed: [\d.]+)");
  static const std::regex known(
      R"((.*[ _.])?(id|index|idx|label|class)|#|n[or]\.?|row|level_0|target|category|cluster)",
      std::regex::icase);
  static const std::regex joined(".*[a-z](Id|ID)");
  const Column& column = table.columns[place];
  if (!column.name || column.name->size() > kLongestName) return false;
  const std::string& name = *column.name;
  return (name.empty() && place == 0) || std::regex_match(name, unnamed) ||
         (column.whole && (std::regex_match(name, known) || std::regex_match(name, joined)));
}

Columns measurements(const Table& table) {
  Columns columns;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (table.columns[i].numeric && !is_index_or_label(table, i)) columns.push_back(i);
  }
  if (columns.empty())
    refuse(table.path, "has only labels and indices, in {}", other_columns(table, {}));
  return columns;
}

/// Of x, y and z, as far as the header has them.
Columns axes(const Table& table) {
  Columns columns;
  for (const char* axis : {"x", "y", "z"}) {
    const auto found = std::ranges::find_if(table.columns, [&](const Column& column) {
      return column.name && strcasecmp(column.name->c_str(), axis) == 0;
    });
    if (found == table.columns.end()) break;
    columns.push_back(static_cast<size_t>(found - table.columns.begin()));
  }
  return columns;
}

/// Whether the first of more than three columns is more like an index than like an x.
bool starts_with_ids(const Table& table, const Columns& all) {
  const Column& first = table.columns[all[0]];
  const bool rises =
      first.values.size() > 2 && std::ranges::is_sorted(first.values, std::less_equal());
  return first.fault.empty() && first.whole &&
         (first.counts || rises ||
          std::ranges::none_of(all.begin() + 1, all.begin() + 4,
                               [&](size_t i) { return table.columns[i].whole; }));
}

std::string name_of(const Table& table, size_t place) {
  const std::string name = table.columns[place].name.value_or("");
  return name.empty() ? std::to_string(place + 1)
                      : fmt::format("{:?}", name.substr(0, kLongestName));
}

std::optional<size_t> find_column(const Table& table, const std::string& name) {
  const auto is_named = [&](const Column& column) { return column.name == name; };
  if (std::ranges::count_if(table.columns, is_named) > 1)
    refuse(table.path, "has several columns {:?}; give the number of one", name);
  if (const auto found = std::ranges::find_if(table.columns, is_named);
      found != table.columns.end())
    return found - table.columns.begin();
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (name == std::to_string(i + 1)) return i;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Columns> likely_columns(const Table& table) {
  const Columns all = measurements(table);
  const Columns named = axes(table);
  const Columns after_first(all.begin() + 1, all.end());
  const bool counted =
      all.size() > 1 && table.columns[all[0]].counts && !std::ranges::contains(named, all[0]);
  std::vector<Columns> likely;
  if (named.size() == 3) {
    likely.push_back(named);
  } else if (strcasecmp(table.path.extension().c_str(), ".xyz") == 0 && all.size() > 3) {
    const bool indexed = counted && all.size() == 4;
    if (!indexed && starts_with_ids(table, all))
      refuse(table.path,
             "has whole numbers in column {}, which may be ids or x; set `columns` to choose",
             name_of(table, all[0]));
    likely.push_back(indexed ? after_first : Columns(all.begin(), all.begin() + 3));
  }
  likely.push_back(all);
  if (named.size() == 2) likely.push_back(named);
  if (counted) likely.push_back(after_first);
  return likely;
}

Columns columns_of_width(const Table& table, const std::vector<int64_t>& widths) {
  for (const Columns& columns : likely_columns(table)) {
    if (std::ranges::contains(widths, std::ssize(columns))) return columns;
  }
  return measurements(table);
}

Columns named_columns(const Table& table, const std::vector<std::string>& names) {
  Columns columns;
  for (const std::string& entry : names) {
    for (const std::string& name :
         find_column(table, entry) ? std::vector{entry} : split_cells(entry, ",")) {
      const std::optional<size_t> place = find_column(table, name);
      if (!place) refuse(table.path, "has no column {:?}, but {}", name, other_columns(table, {}));
      columns.push_back(*place);
    }
  }
  if (columns.empty()) refuse(table.path, "has no column without a name");
  return columns;
}

Tensor values_of(const Table& table, const Columns& columns) {
  std::vector<Tensor> values;
  for (const size_t place : columns) {
    const Column& column = table.columns[place];
    if (!column.fault.empty()) refuse(table.path, "{}", column.fault);
    values.push_back(at::tensor(column.values, at::kDouble));
  }
  return at::stack(values, 1);
}

std::string other_columns(const Table& table, const Columns& columns) {
  std::vector<bool> taken(table.columns.size());
  for (const size_t place : columns) taken[place] = true;
  std::vector<std::string> names;
  for (size_t i = 0; i < table.columns.size() && names.size() <= kMostListed; ++i) {
    if (!taken[i] && !table.columns[i].empty)
      names.push_back(names.size() < kMostListed ? name_of(table, i) : "…");
  }
  if (names.empty()) return "";
  return fmt::format("column{} {}", names.size() > 1 ? "s" : "", fmt::join(names, ", "));
}

}  // namespace dgprobe
