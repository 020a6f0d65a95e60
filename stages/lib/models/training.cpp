#include "stages/lib/models/training.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "stages/lib/models/training_state.hpp"
#include "stages/lib/network/kernels/parallel.hpp"

namespace dgprobe {
namespace {

constexpr std::chrono::seconds kBetweenCheckpoints{3};

double learning_rate_at(int64_t step, const TrainingOptions& options) {
  if (options.warmup_steps == 0) return options.learning_rate;
  const double warm =
      std::min(1.0, static_cast<double>(step + 1) / static_cast<double>(options.warmup_steps));
  const double done = static_cast<double>(step) / static_cast<double>(options.steps);
  return options.learning_rate * warm * (1 + std::cos(std::numbers::pi * done)) / 2;
}

/// Deals the parameters out in hands of about equal size.
template <class Work>
void for_each_parameter(const std::vector<Tensor>& parameters, const Work& work) {
  constexpr size_t kHands = 4;
  std::array<std::vector<size_t>, kHands> hands;
  std::array<int64_t, kHands> sizes{};
  for (size_t i = 0; i < parameters.size(); ++i) {
    const auto hand = std::ranges::min_element(sizes) - sizes.begin();
    hands.at(hand).push_back(i);
    sizes.at(hand) += parameters[i].numel();
  }
  in_parallel(kHands, [&](int64_t hand) { std::ranges::for_each(hands.at(hand), work); });
}

}  // namespace

std::vector<double> train(const std::vector<Tensor>& tensors,
                          const std::function<Tensor(int64_t)>& loss,
                          const TrainingOptions& options, const Progress& progress) {
  const RepeatableTraining repeatable;
  std::vector<Tensor> parameters;
  std::vector<Tensor> means;
  std::vector<Tensor> squares;
  std::vector<Tensor> state = tensors;
  for (const Tensor& tensor : tensors) {
    if (!tensor.requires_grad()) continue;
    parameters.push_back(tensor);
    state.push_back(means.emplace_back(at::zeros_like(tensor)));
    state.push_back(squares.emplace_back(at::zeros_like(tensor)));
  }

  std::vector<double> losses = restore_state(options.checkpoint, state);
  auto saved = std::chrono::steady_clock::now();
  for (int64_t step = std::ssize(losses); step < options.steps; ++step) {
    if (!options.checkpoint.empty() &&
        std::chrono::steady_clock::now() - saved > kBetweenCheckpoints) {
      save_state(options.checkpoint, state, losses);
      saved = std::chrono::steady_clock::now();
    }
    const Tensor value = loss(step);
    if (!std::isfinite(losses.emplace_back(value.item<double>()))) {
      throw std::runtime_error(
          fmt::format("the loss is NaN or infinite at step {}; lower the learning rate", step));
    }
    if (value.requires_grad()) value.backward();

    const at::NoGradGuard unrecorded;

    std::vector<Tensor> lengths(parameters.size());
    for_each_parameter(parameters, [&](size_t i) { lengths[i] = parameters[i].grad().norm(); });
    const Tensor clip = (at::stack(lengths).norm() / options.max_gradient_norm).clamp_min(1);
    const Tensor steps = at::full({}, step + 1, clip.options());
    for_each_parameter(parameters, [&](size_t i) {
      // One pass over the parameter, where torch::optim::Adam makes seven. It divides by `clip`.
      at::_fused_adam_(parameters[i], std::exchange(parameters[i].mutable_grad(), {}), means[i],
                       squares[i], {}, steps, learning_rate_at(step, options),
                       /*beta1=*/0.9, options.beta2, /*weight_decay=*/0, /*eps=*/1e-8,
                       /*amsgrad=*/false, /*maximize=*/false, clip);
    });
    progress(static_cast<double>(step + 1) / static_cast<double>(options.steps));
  }
  return losses;
}

Tensor add_noise(const Schedule& schedule, const Tensor& x, const Tensor& noise, const Tensor& t) {
  std::vector<double> levels;
  for (const double time : to_vector(t)) {
    levels.push_back(schedule.a(static_cast<int64_t>(time)));
    levels.push_back(schedule.sigma(static_cast<int64_t>(time)));
  }
  const Tensor weights = at::tensor(levels, at::kDouble).to(x.options()).view({-1, 2});
  return weights.slice(1, 0, 1) * x + weights.slice(1, 1) * noise;
}

Tensor paired_denoising_loss(const NoisePredictor& predict, const Schedule& schedule,
                             const Tensor& x0, Random& random) {
  const Tensor levels = at::tensor(schedule.sigmas(), at::kDouble).log();
  const Tensor drawn =
      random.uniform(x0.size(0), levels[0].item<double>(), levels[-1].item<double>());
  const Tensor between = (levels.slice(0, 0, -1) + levels.slice(0, 1)) / 2;
  const Tensor t = at::searchsorted(between, drawn.to(at::kDouble)).repeat(2);
  const Tensor half = random.normal(x0.size(0), x0.size(1)).to(x0.device());
  const Tensor noise = at::cat({half, -half});
  passes().forward += noise.size(0);
  passes().adjoint += noise.size(0);
  return at::mse_loss(predict(add_noise(schedule, x0.repeat({2, 1}), noise, t), t), noise);
}

}  // namespace dgprobe
