#pragma once

#include <string>

namespace dgprobe::pipeline {

/// Identifies the running program by the hash that the linker's `--build-id` left in it, which
/// survives stripping and a change of library paths.
const std::string& build_id();

}  // namespace dgprobe::pipeline
