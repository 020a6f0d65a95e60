#pragma once

#include <filesystem>

#include "stages/lib/formats/picture.hpp"

namespace dgprobe {

/// An image in any format that we read. Its first bytes tell which, since downloads often have the
/// wrong extension.
Picture read_picture(const std::filesystem::path& path, Decode decode);

}  // namespace dgprobe
