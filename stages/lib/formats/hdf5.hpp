#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// The shape of each array of numbers in an HDF5 file, by its path. Links are not followed.
std::map<std::string, std::vector<int64_t>> hdf5_arrays(const std::filesystem::path& path);

/// One of them, in single precision. Its values must be in the file itself.
Tensor read_hdf5(const std::filesystem::path& path, const std::string& name);

}  // namespace dgprobe
