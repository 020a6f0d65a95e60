#pragma once

#include <filesystem>
#include <vector>

#include "stages/lib/formats/binary_file.hpp"

namespace dgprobe {

/// A NumPy array of floats or integers, in either byte order and memory order, as single precision.
Tensor read_npy(const std::filesystem::path& path);

/// The same, in the type that it was saved in where LibTorch has that.
Tensor npy_values(BinaryFile& file);
/// It needs only the first kNpyStart bytes of the file.
std::vector<int64_t> npy_shape(BinaryFile& file);
constexpr uint64_t kNpyStart = 10'012;

/// What comes before the single-precision values, in C order.
std::string npy_header(at::IntArrayRef shape);

}  // namespace dgprobe
