#include "stages/lib/formats/table.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <regex>

#include "stages/lib/formats/binary_file.hpp"
#include "stages/lib/formats/number.hpp"
#include "stages/lib/formats/refusal.hpp"
#include "stages/lib/formats/table_layout.hpp"

namespace dgprobe {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestQuoted = 40;
/// With fewer rows above it, a row may be their sum by chance.
constexpr size_t kLeastSummed = 5;
/// So many of a column's cells that are not numbers are looked at closely.
constexpr size_t kWordsExamined = 50;

std::string place_of(std::string_view cell, size_t line) {
  return fmt::format("{:?} in line {}", cell.substr(0, kLongestQuoted), line);
}

/// The place of the first cell of each kind that bears on the decimal mark.
struct Marks {
  std::string point;
  std::string comma;
  std::string either_with_point;  ///< 1.234
  std::string either_with_comma;  ///< 1,234

  void add(const Number& number, std::string_view cell, size_t line) {
    if (number.is_bare()) return;
    std::string* kind = number.with_point ? &point : &comma;
    if (number.with_point && number.with_comma)
      kind = cell.contains(',') ? &either_with_comma : &either_with_point;
    if (kind->empty()) *kind = place_of(cell, line);
  }

  void add(const Marks& other) {
    for (const auto kind :
         {&Marks::point, &Marks::comma, &Marks::either_with_point, &Marks::either_with_comma}) {
      if ((this->*kind).empty()) this->*kind = other.*kind;
    }
  }

  [[nodiscard]] bool decimal_comma(const fs::path& path, char delimiter) const {
    if (!point.empty() && !comma.empty())
      refuse(path, "has both decimal marks: {}, and {}", point, comma);
    if (!point.empty() || !comma.empty()) return point.empty();
    if (either_with_comma.empty()) return false;
    // Spreadsheets part cells by semicolons just where the comma is the decimal mark.
    if (delimiter == ';' && either_with_point.empty()) return true;
    refuse(path,
           "has {}, whose comma may be a decimal mark or part thousands; write numbers as 1234.5",
           either_with_comma);
  }
};

/// A column as it is read, before the decimal mark is known.
struct Draft {
  Column column;
  std::vector<double> with_comma;
  Marks marks;
  std::string missing;  ///< A fault that shifts the other columns too.
  std::optional<double> last;
  size_t steps_of_one = 0;
  size_t words = 0;

  /// False if the cell is not a number.
  bool add(const std::string& cell, size_t line) {
    column.empty = column.empty && cell.empty();
    const Number number(cell);
    const double value = number.with_point.value_or(number.with_comma.value_or(NAN));
    if (!std::isfinite(value)) {
      if (column.fault.empty())
        column.fault = fmt::format("has {}, which is not a number", place_of(cell, line));
      if (!cell.empty() && ++words <= kWordsExamined && is_like_a_number(cell))
        column.numeric = true;
      if (!column.numeric && !column.empty) column.words.push_back(cell);
      return false;
    }
    column.numeric = true;
    column.whole = column.whole && value == std::round(value) &&
                   (number.is_bare() || !number.with_point || !number.with_comma);
    if (last == value - 1) ++steps_of_one;
    last = value;
    column.values.push_back(value);
    with_comma.push_back(number.with_comma.value_or(value));
    marks.add(number, cell, line);
    return true;
  }
};

/// Finds the rows that sum up others by their labels.
class Summaries {
 public:
  void add(const std::string& cell, size_t line) {
    static const std::regex total(R"((grand |sub-?)?(totals?\b.*|sum:?))", std::regex::icase);
    static const std::regex statistic("(mean|average|avg|median|std|stdev):?", std::regex::icase);
    if (cell.size() > kLongestQuoted || !std::string_view("tsgmaTSGMA").contains(cell[0])) return;
    if (std::regex_match(cell, total) && total_.empty()) total_ = place_of(cell, line);
    if (std::regex_match(cell, statistic)) statistics_[cell].push_back(line);
  }

  /// "Average" may be a class too, but then it is not in one row alone.
  [[nodiscard]] std::string first() const {
    for (const auto& [word, lines] : statistics_) {
      if (total_.empty() && lines.size() == 1) return place_of(word, lines.front());
    }
    return total_;
  }

 private:
  std::string total_;
  std::map<std::string, std::vector<size_t>> statistics_;
};

/// A total in any language, or without a label. Whole numbers beside fractions may be ids or
/// classes.
bool ends_in_sums(const std::vector<Column>& columns) {
  const bool fractions =
      std::ranges::any_of(columns, [](const Column& column) { return !column.whole; });
  bool telling = false;
  for (const Column& column : columns) {
    if (!column.fault.empty() || column.counts || (fractions && column.whole)) continue;
    if (column.values.size() <= kLeastSummed) return false;
    const double last = column.values.back();
    const double sum = std::accumulate(column.values.begin(), column.values.end() - 1, 0.0);
    const double scale =
        std::abs(std::ranges::max(column.values, {}, [](double value) { return std::abs(value); }));
    if (std::abs(sum - last) > 1e-4 * scale) return false;
    // A point at the origin is the sum of any others that are centred on it.
    telling = telling || std::abs(last) > (column.whole ? kLeastSummed : 0.1 * scale);
  }
  return telling;
}

class Reader {
 public:
  Reader(const fs::path& path, std::string_view text)
      : path_(path),
        records_(text),
        layout_(TableLayout::of(path, records_)),
        drafts_(layout_.width) {}

  Table table() {
    while (const std::optional<Record> record = records_.next()) {
      const bool comment =
          record->kind == Record::Kind::comment ||
          (record->kind == Record::Kind::hashed && record->cells.size() != layout_.width);
      if (!comment && record->line >= layout_.first_line) add(*record);
    }
    check_rows();
    Marks marks;
    for (const Draft& draft : drafts_) {
      if (draft.column.fault.empty()) marks.add(draft.marks);
    }
    const bool comma = marks.decimal_comma(path_, records_.delimiter());

    Table table{.path = path_, .note = layout_.note};
    for (Draft& draft : drafts_) {
      if (comma) draft.column.values = std::move(draft.with_comma);
      if (!layout_.names.empty()) draft.column.name = layout_.names[table.columns.size()];
      draft.column.counts = draft.column.whole && rows_ > 1 && draft.steps_of_one + 1 == rows_;
      table.columns.push_back(std::move(draft.column));
    }
    if (ends_in_sums(table.columns))
      refuse(path_,
             "has the total of its other rows in line {}; if that is no point, delete it or start "
             "it with \"# \"",
             last_line_);
    return table;
  }

 private:
  void add(const Record& record) {
    const auto uneven = [&] {
      return fmt::format("has {} columns in line {}, but {} in other lines", record.filled(),
                         record.line, layout_.width);
    };
    if (record.filled() > layout_.width) refuse(path_, "{}", uneven());
    if (record.kind == Record::Kind::hashed && hashed_.empty())
      hashed_ = place_of(record.cells.front(), record.line);
    for (size_t i = 0; i < drafts_.size(); ++i) {
      if (i >= record.cells.size()) {
        if (drafts_[i].missing.empty()) drafts_[i].missing = drafts_[i].column.fault = uneven();
      } else if (!drafts_[i].add(record.cells[i], record.line)) {
        summaries_.add(record.cells[i], record.line);
      }
    }
    ++rows_;
    last_line_ = record.line;
  }

  void check_rows() const {
    if (const std::string summary = summaries_.first(); !summary.empty())
      refuse(path_,
             "has {}, so that row may sum up others; delete it, or give it another label if it is "
             "a point",
             summary);
    for (const Draft& draft : drafts_) {
      if (draft.column.numeric && !draft.missing.empty()) refuse(path_, "{}", draft.missing);
    }
    if (!hashed_.empty() && drafts_.front().column.numeric)
      refuse(path_,
             "has {}, which is not a number; if that line is a comment, start it with \"# \"",
             hashed_);
    if (layout_.stated_rows && layout_.stated_rows != static_cast<double>(rows_))
      refuse(path_, "starts with the count {:g}, but has {} rows", *layout_.stated_rows, rows_);
  }

  fs::path path_;
  Records records_;
  TableLayout layout_;
  std::vector<Draft> drafts_;
  Summaries summaries_;
  std::string hashed_;
  size_t rows_ = 0;
  size_t last_line_ = 0;
};

}  // namespace

Table read_table(const fs::path& path) {
  const std::string text = BinaryFile(path).whole();
  if (text.contains('\0')) refuse(path, "is binary or UTF-16; save it as UTF-8 text");
  return Reader(path, text).table();
}

bool is_mostly_numbers(const fs::path& path, size_t width) {
  constexpr uint64_t kEnough = 1 << 20;
  BinaryFile file(path);
  std::string start = file.text(0, std::min(file.size(), kEnough));
  // So that a table in UTF-16 is refused, and not passed over.
  std::erase(start, '\0');
  size_t lines = 0;
  size_t rows = 0;
  for (const Record& record : Records(start).sample()) {
    if (record.kind == Record::Kind::comment) continue;
    ++lines;
    const bool fractions = std::ranges::any_of(record.cells, [](const std::string& cell) {
      return Number(cell).exists() && !Number(cell).is_bare();
    });
    const size_t numbers = record.numbers();
    if ((fractions && 2 * numbers > record.filled()) ||
        (numbers >= std::max<size_t>(2, width) && 2 * numbers >= record.filled()))
      ++rows;
  }
  return rows > 0 && 3 * rows >= lines;
}

}  // namespace dgprobe
