// DDIM (Song, Meng and Ermon, 2021), over diffusers' `leading` timesteps.
#pragma once

#include "stages/lib/diffusion/denoiser.hpp"
#include "stages/lib/diffusion/passes.hpp"
#include "stages/lib/numerics/random.hpp"

namespace dgprobe {

/// How a sampler spreads its steps over the timesteps: diffusers' `timestep_spacing`.
enum class Spacing : std::uint8_t { leading, linspace, trailing };

/// How a model's scheduler says to sample.
struct Sampler {
  int64_t offset = 0;  ///< Of every timestep.
  /// Otherwise the last step ends at the noise level of t = 0.
  bool ends_at_data = true;
  /// If positive, each predicted sample is clipped to ±clip.
  double clip = 0;
  /// If positive, it is clipped to this quantile of its magnitudes, within [1, clip], and divided
  /// by that (Saharia et al., 2022).
  double quantile = 0;
  Spacing spacing = Spacing::leading;
};

struct DdimOptions {
  int64_t steps = 50;
  /// 0 is deterministic. 1, with every timestep, is DDPM's ancestral sampler.
  double eta = 0;
  Sampler sampler{};
};

/// The timestep at which sampling ends, and then those of the steps from the cleanest: multiples of
/// ⌊T/steps⌋, with the offset. Throws if the schedule has no room for them.
std::vector<int64_t> ddim_timesteps(int64_t timesteps, const DdimOptions& options);

/// Denoises the rows of `start`.
Tensor ddim_sample(const Denoiser& denoiser, Tensor start, const DdimOptions& options,
                   Random random, const Progress& progress);

}  // namespace dgprobe
