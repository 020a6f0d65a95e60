// Group normalisation of [B, …, C] single-precision tensors in two sweeps, where LibTorch's
// operations take six. See layers/group_norm.hpp for the maths. Sums are taken over fixed runs of
// pixels, so the results do not depend on the number of threads.
//
// The derivatives work x̂ and the activation's slope out again from the input. That takes about as
// long as reading them would, and halves the memory of a linearisation.
#pragma once

#include <vector>

#include "stages/lib/network/weights.hpp"

namespace dgprobe {

struct GroupNormOptions {
  int64_t groups;
  double epsilon;
  bool silu;
};

/// Unless `saved` is null, it receives the input and a few numbers for each channel.
Tensor cpu_group_norm(const Tensor& x, const Weights::Affine& weights,
                      const GroupNormOptions& options, std::vector<Tensor>* saved);

/// F·N·v, or with `transposed` N·F·v.
Tensor cpu_group_norm_derivative(const Tensor& v, const std::vector<Tensor>& saved,
                                 const GroupNormOptions& options, bool transposed);

}  // namespace dgprobe
