#pragma once

#include <optional>
#include <string_view>

namespace dgprobe {

/// What a cell says in each of the two ways to write numbers. "1,234" says something in both.
struct Number {
  std::optional<double> with_point;  ///< As in 1,234.5.
  std::optional<double> with_comma;  ///< As in 1.234,5.

  explicit Number(std::string_view cell);

  [[nodiscard]] bool exists() const { return with_point || with_comma; }
  /// It is written without a decimal mark.
  [[nodiscard]] bool is_bare() const { return with_point && with_point == with_comma; }
};

/// A number, or one that went wrong: it has a unit, or several ran together. It is not a label.
bool is_like_a_number(std::string_view cell);

}  // namespace dgprobe
