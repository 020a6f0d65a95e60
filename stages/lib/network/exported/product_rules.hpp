#pragma once

#include "stages/lib/network/exported/lowering.hpp"

namespace dgprobe::exported {

/// For linear maps, convolutions and attention.
Rules product_rules();

}  // namespace dgprobe::exported
