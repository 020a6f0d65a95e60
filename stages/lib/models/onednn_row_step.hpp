#pragma once

#include "stages/lib/models/row_training.hpp"

namespace dgprobe {

/// The loss of `recorded_row_loss` on the CPU, which sets the weights' gradients as well.
///
/// The network is so small that autograd's records, new tensors and separate sweeps would cost more
/// than its products. So its passes are laid out once, over fixed buffers that stay in the cache.
PairedLoss fused_row_step(const RowNetwork& network, const Tensor& levels);

}  // namespace dgprobe
