#pragma once

#include <filesystem>
#include <vector>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// The points in a PNG or .npy file as [n, shape…], in a model's units. `shape` has three axes for
/// images, and may start with -1 for clouds of any size. Throws std::invalid_argument, with the
/// cause, for a file that does not fit.
Tensor read_points(const std::filesystem::path& path, const std::vector<int64_t>& shape);

/// The shapes that the file's points may be meant to have, the likeliest first.
std::vector<std::vector<int64_t>> possible_shapes(const std::filesystem::path& path);

}  // namespace dgprobe
