#pragma once

#include <functional>
#include <vector>

#include "stages/lib/diffusion/passes.hpp"
#include "stages/lib/diffusion/schedule.hpp"
#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

struct TrainingOptions {
  int64_t steps = 0;
  double learning_rate = 1e-3;
  double max_gradient_norm = 10;
};

/// Minimises `loss(step)` by Adam with clipped gradients, and returns the loss at each step. Throws
/// if it stops being finite.
std::vector<double> train(const std::vector<Tensor>& parameters,
                          const std::function<Tensor(int64_t)>& loss,
                          const TrainingOptions& options, const Progress& progress);

/// a_t·x + σ_t·noise, for flat points [B, D] that each have their own timestep.
Tensor add_noise(const Schedule& schedule, const Tensor& x, const Tensor& noise, const Tensor& t);

}  // namespace dgprobe
