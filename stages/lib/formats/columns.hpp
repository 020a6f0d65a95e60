// Which columns of a table hold its points.
//
// Text, indices and labels never do. Of the rest, x, y and z come first, and then all of them.
// After its coordinates an .xyz file may have normals or colours. A first column that counts the
// rows is an index if the model has no room for it.
#pragma once

#include "stages/lib/formats/table.hpp"
#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// Places in a table, from 0.
using Columns = std::vector<size_t>;

/// The sets of columns that may be meant, the likeliest first. There is at least one. It refuses an
/// .xyz file that may as well start with ids as with x.
std::vector<Columns> likely_columns(const Table& table);

/// The first of those that has one of these widths, or else all the columns of measurements.
Columns columns_of_width(const Table& table, const std::vector<int64_t>& widths);

/// By their names in the header, or else by their numbers from 1. An entry may list several.
Columns named_columns(const Table& table, const std::vector<std::string>& names);

/// As [rows, columns]. It refuses a column that has anything but numbers.
Tensor values_of(const Table& table, const Columns& columns);

/// Those that are not among `columns` and are not empty, for a message. Empty if there are none.
std::string other_columns(const Table& table, const Columns& columns);

}  // namespace dgprobe
