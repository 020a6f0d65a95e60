#include "stages/lib/formats/table_layout.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "stages/lib/formats/number.hpp"
#include "stages/lib/formats/refusal.hpp"

namespace dgprobe {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;
using Sample = std::span<const Record>;

bool has_numbers(const Record& record) {
  return record.kind != Record::Kind::comment && record.numbers() > 0;
}

/// The first row that has the commonest counts of numbers and of cells.
const Record* typical_row(Sample sample) {
  std::map<std::pair<size_t, size_t>, std::vector<const Record*>> alike;
  for (const Record& record : sample) {
    if (has_numbers(record)) alike[{record.numbers(), record.cells.size()}].push_back(&record);
  }
  if (alike.empty()) return nullptr;
  return std::ranges::max_element(
             alike, {},
             [](const auto& group) { return std::pair(group.second.size(), group.first); })
      ->second.front();
}

/// A row that lacks just one number is a damaged row, and is reported as that.
bool is_title(const Record& record, const Record& row) {
  if (record.kind == Record::Kind::hashed) return record.cells.size() != row.cells.size();
  const auto words = [](const Record& of) {
    return of.cells.size() - of.numbers() - static_cast<size_t>(std::ranges::count(of.cells, ""));
  };
  if (record.cells.front().empty() || is_like_a_number(record.cells.front()))
    return words(record) >= words(row) + 2;
  return words(record) >= words(row) + 2 ||
         (record.numbers() + 2 <= row.numbers() && words(record) > words(row)) ||
         (record.filled() == 2 && row.filled() > 2);
}

/// Its numbers are 0, 1, 2, …, as pandas names the columns of an array.
bool counts_from_zero(const Record& record) {
  size_t next = 0;
  for (const std::string& cell : record.cells) {
    if (Number(cell).exists() && cell != std::to_string(next++)) return false;
  }
  return next >= 2;
}

/// Whether a first line of 0, 1, 2, … is a header. `note` tells of a doubt that is too slight to
/// stop for.
bool is_pandas_header(const fs::path& path, const Record& first, Sample later, std::string& note) {
  const Record* row = typical_row(later);
  if (row == nullptr) return false;
  if (first.cells.front().empty() ||
      (first.numbers() < row->numbers() && !first.cells.back().empty()))
    return true;
  // pandas writes a decimal mark in each float, and (0, 1) is a likely point where (0, 1, 2) is
  // not.
  const bool floats = std::ranges::none_of(later, [](const Record& record) {
    return has_numbers(record) && std::ranges::any_of(record.cells, [](const std::string& cell) {
             return cell.find_first_of("eE") == std::string::npos && Number(cell).is_bare();
           });
  });
  if (first.numbers() < 3 || !floats) {
    refuse(path,
           "has 0, 1, … in line {}, which may be pandas' header or a point; name the columns there "
           "if it is a header, and write 0.0 if it is a point",
           first.line);
  }
  note = fmt::format(
      "read with the 0, 1, 2, … of line {} as pandas' header, though it may be a point (write 0.0 "
      "if it is)",
      first.line);
  return true;
}

/// A header's names for the columns of `row`, or none if they do not fit it.
Names names_for(const Record& header, const Record& row) {
  Names names = header.cells;
  names.resize(header.filled());
  // numpy.savetxt writes a header as it is given, whatever parts the cells.
  if (names.size() == 1 && row.filled() > 1) names = split_cells(names.front(), " \t,;");
  if (names.size() >= 2 && names.size() + 1 == row.filled() &&
      header.kind != Record::Kind::comment) {
    // R leaves out the name of its row names.
    const Number first(row.cells.front());
    if (first.exists() && !Number(row.cells[row.filled() - 1]).exists()) {
      names.emplace_back();
    } else if (!first.exists() || first.is_bare()) {
      names.emplace(names.begin());
    }
  }
  if (names.size() < row.filled() || names.size() > row.cells.size()) return {};
  names.resize(row.cells.size());
  return names;
}

bool names_x(const Names& names) {
  return std::ranges::any_of(names,
                             [](const std::string& name) { return name == "x" || name == "X"; });
}

/// Of the lines without numbers that fit the row, the last. But one that names x wins over a line
/// of units, and a plain one over a comment.
const Record* header_among(const fs::path& path, Sample above, const Record& row, char delimiter) {
  const auto rank = [](const Record& record) {
    return std::tuple(names_x(record.cells), record.filled() > 1,
                      record.kind == Record::Kind::plain);
  };
  const Record* best = nullptr;
  for (const Record& record : above) {
    if (record.numbers() > 0) continue;
    if (!names_for(record, row).empty()) {
      if (best == nullptr || rank(record) >= rank(*best)) best = &record;
    } else if (record.kind == Record::Kind::plain && record.filled() > 1 && names_x(record.cells) &&
               delimiter != ' ') {
      refuse(path, "has {} names in line {}, but {} columns in line {}", record.filled(),
             record.line, row.filled(), row.line);
    }
  }
  return best;
}

}  // namespace

TableLayout TableLayout::of(const fs::path& path, const Records& records) {
  const std::vector<Record> sample = records.sample();
  const Record* row = typical_row(sample);
  if (row == nullptr) refuse(path, "holds no numbers");
  TableLayout layout{.width = row->cells.size()};
  const Record* header = header_among(path, {sample.data(), row}, *row, records.delimiter());
  const bool named =
      header != nullptr && header->kind == Record::Kind::plain && header->filled() > 1;

  for (const Record* record = sample.data(); layout.first_line == 0; ++record) {
    if (!has_numbers(*record)) continue;
    const Sample later(record + 1, sample.data() + sample.size());
    if (record->filled() == 1 && row->filled() > 1 && Number(record->cells[0]).is_bare() &&
        !layout.stated_rows) {
      layout.stated_rows = Number(record->cells[0]).with_point;
    } else if (!named && counts_from_zero(*record) &&
               is_pandas_header(path, *record, later, layout.note)) {
      header = record;
      row = typical_row(later);
      layout.width = row->cells.size();
      layout.first_line = record->line + 1;
    } else if (record == row || ((!named || record > header) && !is_title(*record, *row))) {
      layout.first_line = record->line;
    }
  }
  if (header != nullptr) layout.names = names_for(*header, *row);
  return layout;
}

}  // namespace dgprobe
