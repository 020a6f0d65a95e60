#pragma once

#include <filesystem>

#include "stages/lib/formats/picture.hpp"

namespace dgprobe {

/// The first page of a TIFF of whole numbers, upright. Grey and RGB keep their 16 bits.
Picture read_tiff(const std::filesystem::path& path, Decode decode);

}  // namespace dgprobe
