#include "stages/lib/formats/rows.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "stages/lib/formats/columns.hpp"
#include "stages/lib/formats/points.hpp"
#include "stages/lib/formats/refusal.hpp"

namespace dgprobe {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kLongestSide = 64;
constexpr size_t kImagesExamined = 32;
constexpr size_t kMostGroups = 50;
/// A model's coordinates are stored in single precision.
constexpr double kLargestValue = 1e30;

Columns chosen_columns(const Table& table, const RowFormat& format) {
  if (!format.columns.empty()) return named_columns(table, format.columns);
  const auto is_once_there = [&](const std::string& name) {
    return std::ranges::count(table.columns, name, &Column::name) == 1;
  };
  if (!format.names.empty() && std::ranges::all_of(format.names, is_once_there))
    return named_columns(table, format.names);
  Columns columns = columns_of_width(table, {});
  // An index would add a dimension.
  if (columns.size() > 1 && table.columns[columns[0]].counts) columns.erase(columns.begin());
  return columns;
}

std::vector<std::string> groups_of(const Table& table, const Columns& taken, size_t rows) {
  for (const auto& [place, column] : std::views::enumerate(table.columns)) {
    if (std::ranges::contains(taken, place) || !column.whole) continue;
    const auto distinct = column.numeric ? std::set(std::from_range, column.values).size()
                                         : std::set(std::from_range, column.words).size();
    const size_t count = column.numeric ? column.values.size() : column.words.size();
    if (count != rows || distinct < 2 || distinct > std::min(kMostGroups, rows / 2)) continue;
    if (!column.numeric) return column.words;
    return {std::from_range, column.values | std::views::transform([&](double value) {
                               return fmt::format("{} {}", column.name.value_or("label"), value);
                             })};
  }
  return {};
}

Rows from_table(const fs::path& path, const RowFormat& format) {
  const Table table = read_table(path);
  const Columns columns = chosen_columns(table, format);
  Rows rows{.x = values_of(table, columns), .note = table.note};
  for (const size_t place : columns) {
    if (const auto& name = table.columns[place].name) rows.names.push_back(*name);
  }
  if (format.columns.empty() && !format.names.empty() && !rows.names.empty() &&
      rows.names != format.names) {
    const auto [given, wanted] = std::ranges::mismatch(rows.names, format.names);
    if (given != rows.names.end() && wanted != format.names.end())
      refuse(path, "has the column {:?} in place of {:?}; set `columns` if they are the same",
             *given, *wanted);
  }
  rows.groups = groups_of(table, columns, static_cast<size_t>(rows.x.size(0)));
  if (const std::string others = other_columns(table, columns);
      format.columns.empty() && !others.empty())
    rows.note += (rows.note.empty() ? "read without its " : "; read without its ") + others;
  return rows;
}

Rows from_array(const fs::path& path, const RowFormat& format) {
  Tensor x = read_array(path, {.shape = {}, .dataset = format.dataset});
  if (!format.shape.empty() && x.numel() == c10::multiply_integers(format.shape) && x.size(0) > 1)
    x = x.unsqueeze(0);
  if (x.dim() < 2 || x.dim() > 4) {
    refuse(path, "has shape {}; give rows as [N, D], or images as [N, H, W] or [N, C, H, W]",
           x.sizes().vec());
  }
  if (x.dim() == 3) x = x.unsqueeze(1);
  if (x.dim() == 4 && x.size(3) <= 4 && x.size(1) > 4) x = x.movedim(3, 1);
  if (x.dim() == 4 && x.scalar_type() == at::kByte) x = x.to(at::kFloat).sub_(127.5).div_(127.5);
  return {.x = x.to(x.is_floating_point() && x.element_size() <= 4 ? at::kFloat : at::kDouble)};
}

}  // namespace

Rows read_rows(const fs::path& path, const RowFormat& format) {
  Rows rows;
  if (kind_of(path) == FileKind::image) {
    const std::vector<int64_t> shape =
        format.shape.empty() ? possible_shapes(path, "")[0] : format.shape;
    const auto [x, note] = read_points(path, {.shape = shape});
    rows = {.x = x, .note = note};
  } else {
    rows = kind_of(path) == FileKind::table ? from_table(path, format) : from_array(path, format);
  }
  const std::vector<int64_t> shape = rows.x.sizes().slice(1).vec();
  if (!format.shape.empty() && shape != format.shape)
    refuse(path, "has rows of shape {}, where {} is needed", shape, format.shape);
  const Tensor fine = (rows.x.flatten(1).abs().amax(1) <= kLargestValue).to(at::kByte);
  if (!fine.all().item<bool>()) {
    refuse(path, "holds NaN, or values beyond {:g}, first in row [{}]", kLargestValue,
           fine.argmin().item<int64_t>());
  }
  return rows;
}

std::vector<int64_t> common_image_shape(const std::vector<fs::path>& paths) {
  std::vector<int64_t> shape;
  for (const fs::path& path : std::views::stride(paths, 1 + (paths.size() / kImagesExamined))) {
    try {
      const std::vector<int64_t> own = possible_shapes(path, "")[0];
      if (shape.empty()) shape = own;
      shape[0] = std::max(shape[0], own[0]);
    } catch (const std::invalid_argument&) {
      continue;  // It is reported when it is read.
    }
  }
  if (shape.empty()) return shape;
  const int64_t side = std::max({shape[1], shape[2], kLongestSide});
  for (const size_t axis : {1, 2})
    shape[axis] = std::max<int64_t>(1, shape[axis] * kLongestSide / side);
  return shape;
}

}  // namespace dgprobe
