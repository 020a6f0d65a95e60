#pragma once

#include "stages/lib/diffusion/denoiser.hpp"
#include "stages/lib/numerics/estimate.hpp"

namespace dgprobe {

/// Tweedie's projection of some points, or zeros at a timestep that has none.
struct Projection {
  Projection(const Denoiser& denoiser, const Tensor& points, int64_t t)
      : exists(denoiser.can_project(t)),
        x(exists ? denoiser.project(points, t) : at::zeros_like(points)) {}

  /// An estimate that rests on it.
  [[nodiscard]] Estimate backing(const Estimate& estimate) const {
    return exists
               ? estimate
               : unresolved(
                     "no signal is left at this timestep, so the noise says nothing of the sample");
  }

  bool exists;
  Tensor x;
};

}  // namespace dgprobe
