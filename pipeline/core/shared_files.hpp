// Files that another machine has written. An NFS client remembers that a name was not found, and
// what size a file had, for up to a minute by default.
#pragma once

#include <chrono>

#include "pipeline/core/files.hpp"

namespace dgprobe::pipeline {

/// After this long, what cannot be seen is not there.
constexpr std::chrono::seconds kLongestLag{90};

/// Whether the file exists, once this machine has been made to ask the server again.
bool is_visible(const fs::path& file);

/// Waits for a file that should exist, for up to `kLongestLag`. Returns whether it came.
bool wait_until_visible(const fs::path& file);

}  // namespace dgprobe::pipeline
