#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "stages/lib/network/passes.hpp"
#include "stages/lib/numerics/random.hpp"
#include "stages/lib/process/schedule.hpp"

namespace dgprobe {

struct TrainingOptions {
  int64_t steps = 0;
  double learning_rate = 1e-3;
  double max_gradient_norm = 10;
  double beta2 = 0.999;
  /// If positive, the rate rises over this many steps, and also falls along a half cosine to 0.
  int64_t warmup_steps = 0;
  /// If not empty, training saves its state here every few seconds, and starts from what it finds
  /// here. It then ends with the same bits, if `loss` depends only on the step and the tensors.
  std::filesystem::path checkpoint{};
};

/// Settings under which a small network converges in a few thousand steps.
inline TrainingOptions annealed(int64_t steps, double learning_rate) {
  return {.steps = steps,
          .learning_rate = learning_rate,
          .max_gradient_norm = 1,
          .beta2 = 0.99,
          .warmup_steps = 100};
}

/// Minimises `loss(step)` by Adam with clipped gradients, and returns the loss at each step. Throws
/// if it stops being finite. Those of the model's `tensors` that require gradients are trained.
/// A `loss` that autograd has not recorded must have set their gradients.
std::vector<double> train(const std::vector<Tensor>& tensors,
                          const std::function<Tensor(int64_t)>& loss,
                          const TrainingOptions& options, const Progress& progress);

/// a_t·x + σ_t·noise, for flat points [B, D] that each have their own timestep.
Tensor add_noise(const Schedule& schedule, const Tensor& x, const Tensor& noise, const Tensor& t);

/// ε for flat points [B, D], and their timesteps [B] on the CPU.
using NoisePredictor = std::function<Tensor(const Tensor& x, const Tensor& t)>;

/// The mean squared error of ε with σ log-uniform over the schedule. The predictor gets the rows of
/// `x0` twice, with noise n and then −n: the part of the gradient that is odd in n cancels.
Tensor paired_denoising_loss(const NoisePredictor& predict, const Schedule& schedule,
                             const Tensor& x0, Random& random);

}  // namespace dgprobe
