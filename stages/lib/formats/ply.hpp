#pragma once

#include <filesystem>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// The vertices of a text or binary PLY file, as [n, 3]. The three components of their normals
/// follow if `normals` is set and the file has them.
Tensor read_ply(const std::filesystem::path& path, bool normals);

}  // namespace dgprobe
