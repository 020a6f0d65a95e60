#pragma once

#include <filesystem>

#include "stages/lib/formats/picture.hpp"

namespace dgprobe {

/// An uncompressed BMP with a palette, or of 24 or 32 bits.
Picture read_bmp(const std::filesystem::path& path, Decode decode);

}  // namespace dgprobe
