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
constexpr int64_t kImagesExamined = 32;
constexpr size_t kMostGroups = 50;
constexpr size_t kFewestToTell = 30;
constexpr size_t kFewValues = 10;
/// A model's coordinates are stored in single precision.
constexpr double kLargestValue = 1e30;

size_t distinct_values(const Column& column) {
  return column.numeric ? std::set(std::from_range, column.values).size()
                        : std::set(std::from_range, column.words).size();
}

/// Whole numbers that lie so close would not all differ, if they were measurements.
bool numbers_the_rows(const Column& column) {
  const size_t rows = column.values.size();
  if (column.counts) return true;
  if (!column.whole || rows < kFewestToTell || distinct_values(column) < rows) return false;
  const auto [least, most] = std::ranges::minmax(column.values);
  return most - least < static_cast<double>(rows * rows) / 10;
}

Columns chosen_columns(const Table& table, const RowFormat& format) {
  if (!format.columns.empty()) return named_columns(table, format.columns);
  const auto is_once_there = [&](const std::string& name) {
    return std::ranges::count(table.columns, name, &Column::name) == 1;
  };
  if (!format.names.empty() && std::ranges::all_of(format.names, is_once_there))
    return named_columns(table, format.names);
  Columns columns = columns_of_width(table, {});
  // An index would add a dimension.
  if (columns.size() > 1 && numbers_the_rows(table.columns[columns[0]]))
    columns.erase(columns.begin());
  return columns;
}

std::vector<std::string> groups_of(const Table& table, const Columns& taken, size_t rows) {
  Columns others(std::from_range, std::views::iota(size_t{0}, table.columns.size()));
  std::erase_if(others, [&](size_t place) { return std::ranges::contains(taken, place); });
  std::ranges::stable_partition(others,
                                [&](size_t place) { return table.columns[place].name == "label"; });
  for (const size_t place : others) {
    const Column& column = table.columns[place];
    if (!column.whole) continue;
    const size_t distinct = distinct_values(column);
    const size_t count = column.numeric ? column.values.size() : column.words.size();
    if (count != rows || distinct < 2 || distinct > std::min(kMostGroups, rows / 2)) continue;
    if (!column.numeric) return column.words;
    return {std::from_range, column.values | std::views::transform([&](double value) {
                               return fmt::format("{} {}", column.name.value_or("label"), value);
                             })};
  }
  return {};
}

/// What a user should know of how the columns were taken.
std::string note_on(const Table& table, const Columns& columns, const RowFormat& format) {
  std::vector<std::string> parts{table.note};
  if (!table.columns[columns[0]].name && table.note.empty())
    parts.emplace_back("read with no header, as its first line holds only numbers");
  if (const std::string others = other_columns(table, columns);
      format.columns.empty() && !others.empty())
    parts.push_back(fmt::format("read without its {}, taken for indices or labels", others));
  const auto few = std::ranges::count_if(columns, [&](size_t place) {
    const Column& column = table.columns[place];
    if (!column.whole || column.values.size() < kFewestToTell) return false;
    const size_t distinct = distinct_values(column);
    return distinct > 1 && distinct <= kFewValues;
  });
  if (few > 0) {
    parts.push_back(fmt::format(
        "read with few distinct values in {} of its columns, which may therefore add no dimension",
        few));
  }
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, "; "));
}

Rows from_table(const fs::path& path, const RowFormat& format) {
  const Table table = read_table(path);
  const Columns columns = chosen_columns(table, format);
  std::vector<std::string> names;
  for (const size_t place : columns) {
    const Column& column = table.columns[place];
    if (!column.fault.empty()) {
      refuse(path, "{} (column {}); fill the cell in, delete its row, or set `columns`",
             column.fault,
             column.name ? fmt::format("{:?}", *column.name) : std::to_string(place + 1));
    }
    if (column.name) names.push_back(*column.name);
  }
  for (const std::string& name : format.names) {
    if (format.columns.empty() && !names.empty() && !std::ranges::contains(names, name))
      refuse(path,
             "lacks the column {:?}, which the rest of the data has; set `columns` if it has "
             "another name",
             name);
  }
  const Tensor x = values_of(table, columns);
  return {.x = x,
          .names = names,
          .groups = groups_of(table, columns, static_cast<size_t>(x.size(0))),
          .note = note_on(table, columns, format)};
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
  for (const fs::path& path :
       std::views::stride(paths, 1 + (std::ssize(paths) / kImagesExamined))) {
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
