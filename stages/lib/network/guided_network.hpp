#pragma once

#include "stages/lib/network/network.hpp"

namespace dgprobe {

/// Classifier-free guidance (Ho and Salimans, 2022): (1 + w)·`conditional` − w·`unconditional`. The
/// weights sum to 1, so it is the same whether the networks predict noise, v or the sample.
std::shared_ptr<const Network> guided_network(std::shared_ptr<const Network> conditional,
                                              std::shared_ptr<const Network> unconditional,
                                              double w);

}  // namespace dgprobe
