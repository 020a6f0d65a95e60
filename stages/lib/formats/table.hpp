#pragma once

#include <filesystem>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// The numbers of a text file as [rows, columns], in single precision.
///
/// Cells are parted by semicolons, and may then have decimal commas, or else by commas or by space.
/// A line that starts with # or // is a comment. The first line is a header if it holds no number,
/// or is pandas' 0, 1, 2, …. Otherwise a comment just before it may be one. Where a header names x,
/// y and z, just those are kept, and a first column that it leaves unnamed is an index.
Tensor read_table(const std::filesystem::path& path);

}  // namespace dgprobe
