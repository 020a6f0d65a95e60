// A tensor on the CPU, as the rows along its last axis.
#pragma once

#include <algorithm>

#include "stages/lib/network/kernels/parallel.hpp"
#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

class Rows {
 public:
  /// It copies the tensor only if its rows are not dense and evenly spaced, which those of a slice
  /// of the channels are.
  explicit Rows(const Tensor& x) : matrix_(x.reshape({-1, x.size(-1)})) {
    if (matrix_.stride(1) != 1) matrix_ = matrix_.contiguous();
    values_ = matrix_.data_ptr<float>();
    count_ = matrix_.size(0);
    stride_ = matrix_.stride(0);
  }

  /// Past the last row it starts again, so that one point serves a batch of vectors.
  float* operator[](int64_t row) const { return values_ + (row % count_ * stride_); }

  /// Shares the rows among the threads.
  template <class Work>
  void each(const Work& work) const {
    constexpr int64_t kPieceValues = 1 << 14;
    const int64_t piece = divided_up(kPieceValues, matrix_.size(1));
    in_parallel(divided_up(count_, piece), [&](int64_t i) {
      for (int64_t row = i * piece; row < std::min(count_, (i + 1) * piece); ++row) work(row);
    });
  }

 private:
  Tensor matrix_;
  float* values_ = nullptr;
  int64_t count_ = 0;
  int64_t stride_ = 0;
};

}  // namespace dgprobe
