#pragma once

#include <filesystem>

#include "stages/lib/formats/picture.hpp"

namespace dgprobe {

/// A PNG of any colour type and depth, upright.
Picture read_png(const std::filesystem::path& path, Decode decode);

/// An image [1 or 3, H, W] from 0 to 1, with 8 bits a channel.
std::string encode_png(const Tensor& image);

}  // namespace dgprobe
