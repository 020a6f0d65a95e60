#pragma once

#include <filesystem>

#include "stages/lib/formats/picture.hpp"

namespace dgprobe {

/// A still WebP image, lossy or lossless, upright.
Picture read_webp(const std::filesystem::path& path, Decode decode);

}  // namespace dgprobe
