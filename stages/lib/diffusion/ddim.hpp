#pragma once

#include "stages/lib/diffusion/denoiser.hpp"
#include "stages/lib/diffusion/passes.hpp"
#include "stages/lib/numerics/random.hpp"

namespace dgprobe {

struct DdimOptions {
  int64_t steps = 50;
  /// 0 is deterministic. 1, with every timestep, is DDPM's ancestral sampler.
  double eta = 0;
  /// If positive, each predicted sample is clipped to ±clip.
  double clip = 0;
};

/// Denoises the rows of `start` by DDIM (Song, Meng and Ermon, 2021), over diffusers' `leading`
/// timesteps: multiples of ⌊T/steps⌋, down to 0.
Tensor ddim_sample(const Denoiser& denoiser, Tensor start, const DdimOptions& options,
                   Random random, const Progress& progress);

}  // namespace dgprobe
