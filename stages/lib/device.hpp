#pragma once

#include <string>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// Sets the process up for network passes on "cpu" or "cuda" with this many threads, and returns
/// the device. Throws std::invalid_argument if it is not available.
at::Device prepare_device(const std::string& name, int threads);

}  // namespace dgprobe
