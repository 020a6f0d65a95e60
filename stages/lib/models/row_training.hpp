#pragma once

#include "stages/lib/datasets/training_set.hpp"
#include "stages/lib/models/row_model.hpp"
#include "stages/lib/models/row_network.hpp"
#include "stages/lib/models/training.hpp"

namespace dgprobe {

/// The mean of ‖n − ε‖² for rows x₀ [B, axes], each with its noise n and with −n. That cancels the
/// part of the gradient that is odd in n.
using PairedLoss = std::function<Tensor(const Tensor& x0, const Tensor& noise)>;

/// Under autograd. Each place in the batch keeps one of the `levels` [B, 1].
PairedLoss recorded_row_loss(const RowNetwork& network, const Tensor& levels);

/// The training of a RowNetwork, for `train`.
class RowTraining {
 public:
  static constexpr int64_t kBatch = 128;

  /// More rows can bear longer training before they are memorised.
  static int64_t usual_steps(int64_t rows);
  static TrainingOptions options(int64_t steps);

  RowTraining(const TrainingSet& set, Weights& weights, Random random);

  /// The mean of ‖n − ε‖² over a step's batch. On the CPU it also sets the weights' gradients.
  [[nodiscard]] Tensor loss(int64_t step) const;
  /// At each of `row_levels`.
  [[nodiscard]] std::vector<LevelLoss> losses() const;

 private:
  /// ‖n − ε‖² for each row, over a few draws.
  [[nodiscard]] std::vector<double> errors(const Tensor& rows, double s) const;

  RowNetwork network_;
  Random random_;
  Tensor held_out_;
  Tensor rows_;
  Tensor draws_;  ///< The place of each row, as often as its weight says.
  PairedLoss loss_of_;
};

}  // namespace dgprobe
