#pragma once

#include "stages/lib/network/kernels/convolver.hpp"

namespace dgprobe {

/// Direct convolution that packs its weights once for each direction, when first used.
std::unique_ptr<Convolver> make_onednn_convolver(const Tensor& weight, Window window);

}  // namespace dgprobe
