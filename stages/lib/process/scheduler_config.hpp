#pragma once

#include <string>

#include "stages/lib/numerics/tensor.hpp"
#include "stages/lib/process/process.hpp"

namespace dgprobe {

/// From the text of diffusers' scheduler_config.json, for points of this shape.
Process read_process(const std::string& text, at::IntArrayRef shape);

}  // namespace dgprobe
