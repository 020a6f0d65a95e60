#pragma once

#include <filesystem>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// A NumPy array of floats or integers, in either byte order and memory order, as single precision.
Tensor read_npy(const std::filesystem::path& path);

/// What comes before the single-precision values, in C order.
std::string npy_header(at::IntArrayRef shape);

}  // namespace dgprobe
