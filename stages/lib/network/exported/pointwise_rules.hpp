#pragma once

#include "stages/lib/network/exported/lowering.hpp"

namespace dgprobe::exported {

/// For sums, products and activations.
Rules pointwise_rules();

}  // namespace dgprobe::exported
