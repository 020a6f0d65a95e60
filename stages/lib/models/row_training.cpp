#include "stages/lib/models/row_training.hpp"

#include <numbers>

#include "stages/lib/numerics/statistics.hpp"

#ifdef DGPROBE_ONEDNN
#include "stages/lib/models/onednn_row_step.hpp"
#endif

namespace dgprobe {
namespace {

constexpr int64_t kJudgedRows = 1000;
constexpr int64_t kJudgedDraws = 2;
/// Times the median.
constexpr double kMostError = 5;

/// [kBatch, 1]. They lie four times as close in the middle octaves, where most is learned, as at
/// the ends.
Tensor batch_levels() {
  constexpr double kTurn = 2 * std::numbers::pi;
  const Tensor u = (at::arange(RowTraining::kBatch) + 0.5) / RowTraining::kBatch;
  const Tensor octaves = RowNetwork::kOctaves * (u + (0.6 * (kTurn * u).sin() / kTurn));
  return RowNetwork::kFinest * octaves.exp2().unsqueeze(1);
}

PairedLoss loss_for(const RowNetwork& network, const Tensor& levels) {
#ifdef DGPROBE_ONEDNN
  if (levels.is_cpu()) return fused_row_step(network, levels);
#endif
  return recorded_row_loss(network, levels);
}

}  // namespace

PairedLoss recorded_row_loss(const RowNetwork& network, const Tensor& levels) {
  const Tensor s = levels.repeat({2, 1});
  return [network, s, scales = network.scales(s)](const Tensor& x0, const Tensor& half) {
    const Tensor noise = at::cat({half, -half});
    const Tensor error =
        network.forward(at::addcmul(x0.repeat({2, 1}), s, noise), scales).noise - noise;
    return error.square().sum() / s.size(0);
  };
}

int64_t RowTraining::usual_steps(int64_t rows) {
  return std::clamp<int64_t>(3 * rows / 2, 2000, 15'000);
}

TrainingOptions RowTraining::options(int64_t steps) { return annealed(steps, 4e-3); }

RowTraining::RowTraining(const TrainingSet& set, Weights& weights, Random random)
    : network_(weights, set.coordinates.variances),
      random_(std::move(random)),
      held_out_(set.distinct().slice(0, 0, set.held_out()).to(weights.device())),
      rows_(set.distinct().slice(0, set.held_out()).to(weights.device())),
      draws_(at::repeat_interleave(set.weights.slice(0, set.held_out()))),
      loss_of_(loss_for(network_, batch_levels().to(weights.device()))) {}

Tensor RowTraining::loss(int64_t step) const {
  Random random = random_.split(step);
  const Tensor places = draws_.index_select(0, random.integers(kBatch, draws_.size(0)));
  const Tensor x0 = rows_.index_select(0, places.to(rows_.device()));
  passes().forward += 2 * kBatch;
  passes().adjoint += 2 * kBatch;
  return loss_of_(x0, random.normal(1, x0.numel()).view_as(x0).to(x0.device()));
}

std::vector<double> RowTraining::errors(const Tensor& rows, double s) const {
  const at::NoGradGuard unrecorded;
  const Tensor x0 = rows.repeat({kJudgedDraws, 1});
  const Tensor noise = random_.split("judged").normal(1, x0.numel()).view_as(x0).to(x0.device());
  const RowNetwork::Scales at = network_.scales(at::full({1, 1}, s, x0.options()));
  const Tensor error = network_.forward(x0 + (s * noise), at).noise - noise;
  return to_vector(row_dots(error, error).view({kJudgedDraws, -1}).mean(0));
}

std::vector<LevelLoss> RowTraining::losses() const {
  std::vector<LevelLoss> losses;
  for (const NoiseLevel& level : row_levels()) {
    const std::vector<double> unseen = errors(held_out_, level.ratio());
    // A few rows that lie apart say nothing of the others.
    const auto capped_mean = [most = kMostError * median(unseen)](std::vector<double> values) {
      for (double& value : values) value = std::min(value, most);
      return sample_mean(values);
    };
    const Estimate held = capped_mean(unseen);
    const Estimate seen = capped_mean(errors(rows_.slice(0, 0, kJudgedRows), level.ratio()));
    losses.push_back({.sigma = level.ratio(),
                      .training = seen.value,
                      .held_out = held.value,
                      .standard_error = std::hypot(seen.standard_error, held.standard_error)});
  }
  return losses;
}

}  // namespace dgprobe
