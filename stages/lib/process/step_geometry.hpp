// What the Jacobian at a solved step says of that step.

#pragma once

#include "stages/lib/process/ascent.hpp"

namespace dgprobe {

/// ρ at the solution.
Estimate spectral_rate(const Denoiser& denoiser, const SolvedStep& solved, const Random& random);

/// Whether Lanczos finds a negative eigenvalue of I − B·J, the step's own Jacobian but for a
/// positive factor. The step then turns that direction round, so other points lead to the same
/// place.
bool shows_fold(const Denoiser& denoiser, const SolvedStep& solved, Random random);

}  // namespace dgprobe
