#pragma once

#include "stages/lib/process/denoiser.hpp"

namespace dgprobe {

/// P = I − σ_t·J at one point. For an ideal denoiser it is symmetric, with eigenvalues near 1 along
/// the data's manifold and near 0 across it.
class Projector final : public LinearOperator {
 public:
  Projector(const Denoiser& denoiser, const Tensor& x, const NoiseLevel& level)
      : jacobian_(denoiser, x, level), sigma_(level.sigma) {}

  /// ε at the point.
  [[nodiscard]] const Tensor& noise() const { return jacobian_.noise(); }

  [[nodiscard]] int64_t dimension() const override { return jacobian_.dimension(); }
  [[nodiscard]] int64_t block_size() const override { return jacobian_.block_size(); }
  [[nodiscard]] at::Device device() const override { return jacobian_.device(); }
  [[nodiscard]] Tensor apply(const Tensor& vectors) const override {
    return vectors.sub(jacobian_.apply(vectors), sigma_);
  }
  [[nodiscard]] Tensor apply_transposed(const Tensor& vectors) const override {
    return vectors.sub(jacobian_.apply_transposed(vectors), sigma_);
  }

 private:
  Linearization jacobian_;
  double sigma_;
};

}  // namespace dgprobe
