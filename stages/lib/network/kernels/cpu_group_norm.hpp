// Group normalisation of [B, …, C] single-precision tensors in two sweeps, where LibTorch's
// operations take six. See layers/group_norm.hpp for the maths. Sums are taken over fixed runs of
// pixels, so the results do not depend on the number of threads.
#pragma once

#include <vector>

#include "stages/lib/network/weights.hpp"

namespace dgprobe {

struct GroupNormOptions {
  int64_t groups;
  double epsilon;
  bool silu;
};

/// Unless `saved` is null, it receives x̂ and the diagonal factor.
Tensor cpu_group_norm(const Tensor& x, const Weights::Affine& weights,
                      const GroupNormOptions& options, std::vector<Tensor>* saved);

/// factor·N·v, or with `transposed` N·factor·v, for N·v = v − mean(v) − x̂·mean(x̂·v).
Tensor cpu_group_norm_derivative(const Tensor& v, const Tensor& normalised, const Tensor& factor,
                                 int64_t groups, bool transposed);

}  // namespace dgprobe
