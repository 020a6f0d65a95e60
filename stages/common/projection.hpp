#pragma once

#include "stages/lib/numerics/estimate.hpp"
#include "stages/lib/process/denoiser.hpp"

namespace dgprobe {

/// Tweedie's projection of some points, or zeros where they have none.
struct Projection {
  Projection(const Denoiser& denoiser, const Tensor& points, const NoiseLevel& level)
      : x(at::zeros_like(points)) {
    if (!denoiser.can_denoise(level)) {
      absence = "no signal is left at this timestep, so the noise says nothing of the sample";
      return;
    }
    try {
      x = denoiser.denoise(points, level).sample;
    } catch (const std::range_error& error) {
      absence = error.what();
    }
  }

  /// An estimate that rests on it.
  [[nodiscard]] Estimate backing(const Estimate& estimate) const {
    return absence.empty() ? estimate : unresolved(absence);
  }

  std::string absence;  ///< Why there is none.
  Tensor x;
};

}  // namespace dgprobe
