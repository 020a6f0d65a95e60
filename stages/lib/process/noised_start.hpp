// Where the last steps of sampling fold, an image has many latents. Solving from the clean image
// finds one whose noise is too weak, and the network makes up the energy in a single pixel. So this
// starts from the image with fresh noise, a few steps up, and only corrects that point:
//
//   x ← x + (a_t/a_0)·(x₀ − what those steps make of x).
//
// The error falls quickly at first. Going on to the exact solution would bring the spike back.

#pragma once

#include "stages/lib/process/ascent.hpp"

namespace dgprobe {

struct NoisedStartOptions {
  /// The RMS error at which it stops, unless that is still falling quickly,
  double goal = 1e-3;
  /// and at which it stops in any case.
  double tolerance = 5e-5;
  /// A step counts as converged if the error ends below this.
  double most_error = 2e-3;
  /// For one point.
  int64_t max_passes = 400;
};

/// Takes ascents that have made no step through the first of `steps`, with the rows of `noise`.
/// Those steps are solved together, so the first has the residual of them all.
void start_from_noise(const Denoiser& denoiser, std::span<const Step> steps,
                      std::span<Ascent> ascents, const Tensor& noise,
                      const NoisedStartOptions& options);

}  // namespace dgprobe
