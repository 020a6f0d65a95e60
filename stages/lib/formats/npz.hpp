#pragma once

#include <filesystem>

#include "stages/lib/formats/arrays.hpp"

namespace dgprobe {

/// The arrays that numpy.savez or savez_compressed wrote. Text and objects are not listed.
ArrayShapes npz_arrays(const std::filesystem::path& path);
/// One of them, in the type that it was saved in.
Tensor read_npz(const std::filesystem::path& path, const std::string& name);

}  // namespace dgprobe
