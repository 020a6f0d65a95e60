#include "stages/lib/formats/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "stages/lib/formats/binary_file.hpp"

namespace dgprobe {
namespace {

using Cells = std::vector<std::string_view>;

constexpr uint64_t kLargestFile = 1 << 30;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::string_view stripped(std::string_view text, const char* around = " \t\"") {
  text.remove_prefix(std::min(text.find_first_not_of(around), text.size()));
  return text.substr(0, text.find_last_not_of(around) + 1);
}

/// A comma between digits is a decimal one where tabs or semicolons part the cells.
Cells split(std::string_view line) {
  const auto has = [&](char c) { return line.find(c) != std::string_view::npos; };
  const char* marks = " \t";
  if (has(',') && (!has('\t') || line.find(",\t") != std::string_view::npos)) marks = ",";
  if (has(';')) marks = ";";
  const bool spaces = *marks == ' ';
  Cells cells;
  if (spaces && line.starts_with('\t') && !has(' ')) cells.emplace_back();
  for (size_t start = 0; start <= line.size();) {
    const size_t end = std::min(line.find_first_of(marks, start), line.size());
    if (end > start || !spaces) cells.push_back(stripped(line.substr(start, end - start)));
    start = end + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<double> to_number(std::string_view cell) {
  std::string text(cell.starts_with('+') ? cell.substr(1) : cell);
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

bool is_header(Cells cells, std::string_view text, const BinaryFile& file) {
  if (std::ranges::none_of(cells,
                           [](std::string_view cell) { return to_number(cell).has_value(); }))
    return true;
  const bool indexed = cells.front().empty();
  if (indexed) cells.erase(cells.begin());
  size_t i = 0;
  if (cells.size() < 2 || !std::ranges::all_of(cells, [&](std::string_view cell) {
        return cell == std::to_string(i++);
      }))
    return false;
  if (indexed || text.find('.') != std::string_view::npos) return true;
  file.refuse(
      "starts with 0, 1, …, which may be pandas' header or a point; give it a header of names");
}

/// A spreadsheet's #N/A or #DIV/0! is a cell.
bool is_comment(std::string_view first) {
  return first.starts_with("//") || (first.starts_with('#') && first != "#N/A" &&
                                     !first.ends_with('!') && !first.ends_with('?'));
}

/// The places of the columns to keep.
std::vector<size_t> chosen_columns(const Cells& header) {
  std::vector<size_t> columns;
  for (const std::string_view name : {"xX", "yY", "zZ"}) {
    const auto found = std::ranges::find_if(header, [&](std::string_view cell) {
      return cell.size() == 1 && name.find(cell) != std::string_view::npos;
    });
    if (found != header.end()) columns.push_back(static_cast<size_t>(found - header.begin()));
  }
  if (columns.size() == 3) return columns;
  columns.clear();
  for (size_t i = header.front().empty() ? 1 : 0; i < header.size(); ++i) columns.push_back(i);
  return columns;
}

/// The lines that hold cells, in turn.
class Lines {
 public:
  explicit Lines(std::string_view text)
      : rest_(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)) {}

  /// Empty at the end.
  Cells next() {
    while (!rest_.empty()) {
      const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
      rest_.remove_prefix(line.size());
      rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<size_t>(1, rest_.size()));
      ++number_;
      Cells cells = split(line);
      if (cells.empty()) continue;
      if (!is_comment(cells.front())) return cells;
      comment_ = line;
    }
    return {};
  }

  [[nodiscard]] size_t number() const { return number_; }
  [[nodiscard]] Cells last_comment() const { return split(stripped(comment_, "#/ \t")); }

 private:
  std::string_view rest_;
  std::string_view comment_;
  size_t number_ = 0;
};

}  // namespace

Tensor read_table(const std::filesystem::path& path) {
  BinaryFile file(path);
  if (file.size() > kLargestFile) file.refuse("is larger than 1 GiB; save it as .npy");
  const std::string bytes = file.text(0, file.size());
  if (bytes.find('\0') != std::string::npos)
    file.refuse("is binary or UTF-16; save it as UTF-8 text");

  Lines lines(bytes);
  Cells cells = lines.next();
  // Some programs start with the number of points.
  if (cells.size() == 1 && to_number(cells[0]) && Lines(lines).next().size() > 1)
    cells = lines.next();
  if (cells.empty()) file.refuse("holds no numbers");
  const size_t width = cells.size();
  Cells header = lines.last_comment().size() == width ? lines.last_comment() : Cells(width, "?");
  if (is_header(cells, bytes, file)) header = std::exchange(cells, lines.next());
  const std::vector<size_t> columns = chosen_columns(header);

  std::vector<float> values;
  for (; !cells.empty(); cells = lines.next()) {
    if (cells.size() != width)
      file.refuse(fmt::format("has {} columns in line {}, but {} before", cells.size(),
                              lines.number(), width));
    for (const size_t column : columns) {
      const std::optional<double> value = to_number(cells[column]);
      if (!value)
        file.refuse(fmt::format("has {:?} in line {}, which is not a number",
                                cells[column].substr(0, 40), lines.number()));
      values.push_back(static_cast<float>(*value));
    }
  }
  if (values.empty()) file.refuse("holds no numbers");
  return at::tensor(values).view({-1, std::ssize(columns)});
}

}  // namespace dgprobe
