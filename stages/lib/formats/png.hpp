#pragma once

#include <filesystem>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// A PNG of any colour type and depth as [3, H, W] in double precision, from 0 to 1. The stored
/// values are taken as they are, without gamma or colour profiles, as training pipelines take them.
/// What is transparent shows white.
Tensor read_png(const std::filesystem::path& path);

/// An image [1 or 3, H, W] from 0 to 1, with 8 bits a channel.
std::string encode_png(const Tensor& image);

}  // namespace dgprobe
