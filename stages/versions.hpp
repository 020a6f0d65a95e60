#pragma once

#include "pipeline/core/json.hpp"

namespace dgprobe {

/// The compiler and the libraries that can change a result's last bits.
pipeline::Json library_versions();

}  // namespace dgprobe
