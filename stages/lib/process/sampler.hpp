// Sampling by the steps of noise_level.hpp: DDIM (Song, Meng and Ermon, 2021) or Euler's method.
#pragma once

#include <span>

#include "stages/lib/network/passes.hpp"
#include "stages/lib/numerics/random.hpp"
#include "stages/lib/process/denoiser.hpp"

namespace dgprobe {

/// Why a sampler has no first step where `Denoiser::can_denoise` is false.
constexpr const char* kNoSignal =
    "the sampler starts where no signal is left, and a prediction of the noise says nothing of the "
    "sample there";

struct SamplingOptions {
  /// 0 is deterministic. 1, with every timestep, is DDPM's ancestral sampler.
  double eta = 0;
  /// Whether to clip as the process's sampler says.
  bool clips = false;
  Random random{0};
  Progress progress = [](double) {};
};

/// Takes the rows of `x` down these steps, the last first.
Tensor descend(const Denoiser& denoiser, Tensor x, std::span<const Step> steps,
               SamplingOptions options = {});

}  // namespace dgprobe
