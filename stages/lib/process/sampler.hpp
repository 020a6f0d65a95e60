// DDIM (Song, Meng and Ermon, 2021), over the timesteps that diffusers' scheduler takes.
#pragma once

#include <span>

#include "stages/lib/network/passes.hpp"
#include "stages/lib/numerics/random.hpp"
#include "stages/lib/process/denoiser.hpp"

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

/// The network is told `t`, and the point is taken to the noise level of `to`. That is ⌊T/steps⌋
/// lower whatever the spacing, as in diffusers, and so not always the next step's `t`.
struct DdimStep {
  int64_t t = 0;
  int64_t to = -1;
};

/// Why a sampler has no first step where `Denoiser::can_project` is false.
constexpr const char* kNoSignal =
    "the sampler starts where no signal is left, and a prediction of the noise says nothing of the "
    "sample there";

/// From the cleanest. Throws if the schedule has no room for them.
std::vector<DdimStep> ddim_steps(int64_t timesteps, const DdimOptions& options);

/// One for each timestep that the sampler can use.
int64_t most_ddim_steps(int64_t timesteps, const Sampler& sampler);

/// Takes the rows of `x` down these steps, the last first, without clipping or fresh noise.
Tensor ddim_decode(const Denoiser& denoiser, Tensor x, std::span<const DdimStep> steps);

/// Denoises the rows of `start`.
Tensor ddim_sample(const Denoiser& denoiser, Tensor start, const DdimOptions& options,
                   Random random, const Progress& progress);

}  // namespace dgprobe
