// Files as the rows of a data set, in their own units and precision, for which no model gives a
// shape.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

struct RowFormat {
  /// [D] or [C, H, W]. If it is empty, the file gives it.
  std::vector<int64_t> shape{};
  /// Of the columns. A table that has them all gives those, in this order.
  std::vector<std::string> names{};
  /// As in `PointFormat`.
  std::string dataset{};
  std::vector<std::string> columns{};
};

struct Rows {
  Tensor x;  ///< [N, shape…]. Pixels that were bytes run from −1 to 1.
  std::vector<std::string> names{};
  /// From a table's column of labels, as "label 3", if it has one with a few distinct values.
  std::vector<std::string> groups{};
  std::string note{};  ///< As in `Points`.
};

/// Throws std::invalid_argument, with the file's path and then the cause.
Rows read_rows(const std::filesystem::path& path, const RowFormat& format);

/// The shape for a set of image files, from a few of them: that of the first, in colour if any is,
/// and shrunk if it is large. It is empty if none can be read.
std::vector<int64_t> common_image_shape(const std::vector<std::filesystem::path>& paths);

}  // namespace dgprobe
