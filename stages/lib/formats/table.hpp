#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace dgprobe {

struct Column {
  std::optional<std::string> name{};  ///< As the header has it, if there is one.
  std::vector<double> values{};       ///< One for each row, unless there is a fault.
  std::vector<std::string> words{};   ///< The same for a column of labels.
  bool empty = true;                  ///< So is each of its cells.
  bool numeric = false;               ///< It has a number, and so is not a column of labels.
  bool whole = true;                  ///< No number in it has a fraction.
  bool counts = false;                ///< It goes up by 1 from row to row.
  /// Why it cannot be taken, as words that follow the file's name. Empty if it can.
  std::string fault{};
};

/// The columns of a text file. records.hpp says how it is cut into cells, table_layout.hpp where
/// its rows start, and columns.hpp which columns make the points.
struct Table {
  std::filesystem::path path;
  std::vector<Column> columns{};
  std::string note{};  ///< A choice that the user should know of, as words that follow "it was".
};

/// Throws std::invalid_argument if the rows are uneven, or if there is a doubt about a row or a
/// number: a total, a row that may be a comment, or a comma that may part thousands.
Table read_table(const std::filesystem::path& path);

/// Whether a good part of a file's lines are measurements, or `width` whole numbers or more. Those
/// of prose, or of a list of labels, are not.
bool is_mostly_numbers(const std::filesystem::path& path, size_t width);

}  // namespace dgprobe
