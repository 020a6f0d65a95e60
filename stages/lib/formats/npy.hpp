#pragma once

#include <filesystem>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// A NumPy array of floats or integers, in either byte order and memory order, as single precision.
Tensor read_npy(const std::filesystem::path& path);

}  // namespace dgprobe
