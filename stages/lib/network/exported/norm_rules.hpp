#pragma once

#include "stages/lib/network/exported/lowering.hpp"

namespace dgprobe::exported {

/// For normalisations. Each takes in the scales, shifts and SiLU that follow it.
Rules norm_rules();

}  // namespace dgprobe::exported
