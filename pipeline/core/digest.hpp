#pragma once

#include <string>
#include <string_view>

#include "pipeline/core/files.hpp"

namespace dgprobe::pipeline {

/// The 128-bit XXH3 hash of some content, as 32 hexadecimal digits.
using Digest = std::string;

bool is_digest(std::string_view text);
/// A name that nothing else has.
Digest random_digest();

Digest digest_of(std::string_view bytes);
Digest digest_of_file(const fs::path& path);

}  // namespace dgprobe::pipeline
