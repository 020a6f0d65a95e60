#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dgprobe {

/// A line of a table, or several if a quoted cell has line breaks.
struct Record {
  enum class Kind : std::uint8_t {
    plain,
    comment,  ///< It starts with # or //, which are not in its cells.
    hashed,   ///< It starts with a cell such as #2 or #N/A, and may be either.
  };

  size_t line = 0;
  Kind kind = Kind::plain;
  std::vector<std::string> cells{};

  [[nodiscard]] size_t numbers() const;
  /// The number of cells up to the last that is not empty.
  [[nodiscard]] size_t filled() const;
};

/// The records of a text that are not empty, in turn. A copy goes on from the same place.
class Records {
 public:
  /// The cells are parted by semicolons, tabs, commas or runs of space: the first of these that
  /// makes even rows of numbers.
  explicit Records(std::string_view text);

  std::optional<Record> next();
  /// Enough of those to come to tell the table's layout.
  [[nodiscard]] std::vector<Record> sample() const;
  [[nodiscard]] char delimiter() const { return delimiter_; }

 private:
  std::string_view next_line();

  std::string_view rest_;
  char delimiter_ = ' ';
  size_t line_ = 0;
};

/// Quotes are as in CSV. If the delimiters start with a space, a run of them counts as one.
std::vector<std::string> split_cells(std::string_view text, const std::string& delimiters);

}  // namespace dgprobe
