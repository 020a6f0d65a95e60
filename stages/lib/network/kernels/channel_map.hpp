// Normalisation, a scale and shift for each channel, and an activation, fused for [B, …, C]
// single-precision tensors on the CPU. layers/scale_shift.hpp has the maths.
//
// The derivatives work x̂ and the activation's slope out again from the input. That takes about as
// long as reading them would, and halves the memory of a linearisation.
#pragma once

#include <vector>

#include "stages/lib/network/kernels/cpu_sweeps.hpp"
#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

struct ChannelOptions {
  int64_t groups = 0;  ///< 0 for no normalisation.
  double epsilon = 0;
  Nonlinearity activation{};
};

/// `scale` and `shift` have C values, or that many for each item. Gradients are recorded if any
/// operand needs them. Unless `saved` is null, it receives the input and a table [B, 4, C], whose
/// first two rows are the means and 1/√(variance + ε).
Tensor channel_map(const Tensor& x, const Tensor& scale, const Tensor& shift,
                   const ChannelOptions& options, std::vector<Tensor>* saved);

Tensor channel_map_tangent(const Tensor& v, const std::vector<Tensor>& saved,
                           const ChannelOptions& options);
Tensor channel_map_adjoint(const Tensor& u, const std::vector<Tensor>& saved,
                           const ChannelOptions& options);

}  // namespace dgprobe
