#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "stages/lib/formats/arrays.hpp"

namespace dgprobe {

/// Each array of numbers that an HDF5 file holds or links to, by its path. One with several paths
/// is listed once, under `wanted` if that is among them.
ArrayShapes hdf5_arrays(const std::filesystem::path& path, const std::string& wanted);

/// The other files that it links to, whether they exist or not, relative to its folder.
std::vector<std::filesystem::path> hdf5_linked_files(const std::filesystem::path& path);

/// One of its arrays, as bytes if it holds those, and otherwise in single precision.
Tensor read_hdf5(const std::filesystem::path& path, const std::string& name);

}  // namespace dgprobe
