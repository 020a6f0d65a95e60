#pragma once

#include "stages/lib/network/exported/lowering.hpp"

namespace dgprobe::exported {

/// For operations that only move or add up values, and under "" for any view or pointwise function.
Rules layout_rules();

}  // namespace dgprobe::exported
