#include "stages/lib/formats/records.hpp"

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <map>

#include "stages/lib/formats/number.hpp"

namespace dgprobe {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr size_t kSampledRows = 50;
constexpr size_t kMostSampled = 2000;

std::string_view stripped(std::string_view text, const char* around = " \t\r\n") {
  text.remove_prefix(std::min(text.find_first_not_of(around), text.size()));
  return text.substr(0, text.find_last_not_of(around) + 1);
}

/// The number of rows of the commonest width. One that has numbers run together counts half.
double evenness(const std::vector<Record>& sample) {
  std::map<size_t, double> rows;
  double most = 0;
  for (const Record& record : sample) {
    if (record.kind == Record::Kind::comment || record.filled() < 2 || record.numbers() == 0)
      continue;
    const bool clean = std::ranges::none_of(record.cells, [](const std::string& cell) {
      return cell.find_first_of(",; \t") != std::string::npos && !Number(cell).exists() &&
             is_like_a_number(cell);
    });
    most = std::max(most, rows[record.cells.size()] += clean ? 1 : 0.5);
  }
  return most;
}

/// The mark of inches in a cell without quotes opens nothing.
bool ends_in_quotes(std::string_view line, char delimiter) {
  return std::ranges::count(line, '"') % 2 == 1 &&
         (line.starts_with('"') || line.contains(std::string{delimiter, '"'}));
}

/// "#1.5" is a row that was commented out, and "# 2" and "#x,y" are plain comments too.
bool may_be_a_row(const Record& record) {
  const std::string_view first = record.cells.front();
  const Number number(first.substr(1));
  return first.starts_with('#') && first.size() > 1 && first[1] != ' ' && record.numbers() > 0 &&
         (!number.exists() || number.is_bare());
}

}  // namespace

size_t Record::numbers() const {
  return static_cast<size_t>(
      std::ranges::count_if(cells, [](const std::string& cell) { return Number(cell).exists(); }));
}

size_t Record::filled() const {
  size_t count = cells.size();
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

std::vector<std::string> split_cells(std::string_view text, const std::string& delimiters) {
  using Csv = boost::escaped_list_separator<char>;
  std::vector<std::string> cells;
  for (const std::string& cell :
       boost::tokenizer<Csv, std::string_view::const_iterator>(text, Csv("", delimiters, "\""))) {
    if (!cell.empty() || !delimiters.starts_with(' ')) cells.emplace_back(stripped(cell));
  }
  return cells;
}

Records::Records(std::string_view text)
    : rest_(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)) {
  char best = ' ';
  double score = 0;
  for (const char candidate : {';', '\t', ',', ' '}) {
    delimiter_ = candidate;
    // A title that happens to split well must not tip the balance.
    if (const double found = evenness(sample()); found > 1.25 * score) {
      best = candidate;
      score = found;
    }
  }
  delimiter_ = best;
}

std::string_view Records::next_line() {
  const auto length =
      std::ranges::find_if(rest_, [](char c) { return c == '\r' || c == '\n'; }) - rest_.begin();
  const std::string_view line = rest_.substr(0, static_cast<size_t>(length));
  rest_.remove_prefix(line.size());
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<size_t>(1, rest_.size()));
  ++line_;
  return line;
}

std::optional<Record> Records::next() {
  const std::string delimiters = delimiter_ == ' ' ? " \t" : std::string{delimiter_};
  while (!rest_.empty()) {
    std::string_view text = next_line();
    Record record{.line = line_};
    const bool marked = stripped(text).starts_with('#') || stripped(text).starts_with("//");
    // A quote that is never closed takes in no further rows.
    for (bool open = !marked && ends_in_quotes(text, delimiter_); open && rest_.contains('"');) {
      const std::string_view more = next_line();
      text = std::string_view(text.begin(), more.end());
      open = std::ranges::count(more, '"') % 2 == 0;
    }
    record.cells = split_cells(text, delimiters);
    if (record.filled() == 0) continue;
    if (marked && !record.cells.front().empty() && may_be_a_row(record)) {
      record.kind = Record::Kind::hashed;
    } else if (marked) {
      record.kind = Record::Kind::comment;
      record.cells = split_cells(stripped(text, "#/ \t"), delimiters);
    }
    return record;
  }
  return std::nullopt;
}

std::vector<Record> Records::sample() const {
  Records ahead = *this;
  std::vector<Record> records;
  for (size_t rows = 0; rows < kSampledRows && records.size() < kMostSampled;) {
    std::optional<Record> record = ahead.next();
    if (!record) break;
    if (record->kind != Record::Kind::comment && record->numbers() > 0) ++rows;
    records.push_back(std::move(*record));
  }
  return records;
}

}  // namespace dgprobe
