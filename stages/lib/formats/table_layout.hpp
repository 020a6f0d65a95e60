#pragma once

#include <filesystem>

#include "stages/lib/formats/records.hpp"

namespace dgprobe {

/// What the start of a table says of the rest. Above the rows there may be titles, comments, the
/// number of rows, and a header, which may itself be a comment.
struct TableLayout {
  size_t width = 0;
  size_t first_line = 0;             ///< Of the rows.
  std::vector<std::string> names{};  ///< One for each column, or none.
  std::optional<double> stated_rows{};
  std::string note{};  ///< A choice that the user should know of.

  /// Refuses a table whose first line may as well be a header as a point.
  static TableLayout of(const std::filesystem::path& path, const Records& records);
};

}  // namespace dgprobe
