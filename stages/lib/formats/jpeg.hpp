#pragma once

#include <filesystem>

#include "stages/lib/formats/picture.hpp"

namespace dgprobe {

/// A grey, colour or CMYK JPEG, upright. One that is cut short is refused.
Picture read_jpeg(const std::filesystem::path& path, Decode decode);

}  // namespace dgprobe
