// The number of eigenvalues of (P + Pᵀ)/2 above ½ depends on the noised point at which P is taken,
// often by more than its estimate at one point errs. So the measurement is its mean over them.

#pragma once

#include "stages/lib/numerics/spectral_analysis.hpp"
#include "stages/lib/process/denoiser.hpp"

namespace dgprobe {

/// The mean over noised images of x0 [1, D] at a level. `first` is the analysis at one of them, and
/// `options` are for the others. If `first` has no eigenvalue near ½, and the others agree with its
/// exact count, that is the result.
Estimate count_over_noise(const Denoiser& denoiser, const Tensor& x0, const NoiseLevel& level,
                          SpectralAnalysis& first, SpectralAnalysis::Options options,
                          const Target& target, const Random& random);

}  // namespace dgprobe
