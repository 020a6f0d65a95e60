#pragma once

#include "stages/lib/datasets/coordinates.hpp"

namespace dgprobe {

/// A user's rows, made ready for training. What is trained on does not depend on their order, nor,
/// for a table, on the columns' units or on how often a row is repeated.
struct TrainingSet {
  static constexpr int64_t kFewestRows = 10;

  Coordinates coordinates;
  Tensor codes;  ///< [N, axes], for every row that was given.
  /// The places of the distinct rows that are not outliers, shuffled. The first are held out.
  Tensor order;
  /// How often each of those is drawn. Only images count their repeats, as a model of them would.
  Tensor weights;
  int64_t repeats = 0;
  int64_t outliers = 0;

  /// `rows` are [N, D] or [N, C, H, W]. Unless `given` is null, they get those coordinates. Throws
  /// std::invalid_argument, with words that follow the data's name, if they are too few.
  static TrainingSet of(const Tensor& rows, const Coordinates* given = nullptr);

  [[nodiscard]] int64_t held_out() const {
    return std::clamp<int64_t>(order.size(0) / 16, 2, 1000);
  }
  /// In that order.
  [[nodiscard]] Tensor distinct() const { return codes.index_select(0, order); }
};

}  // namespace dgprobe
