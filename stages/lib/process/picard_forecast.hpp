// Whether plain Picard iteration will undo a sampler, from its first iterations on each step.
//
// Running every step to its tolerance takes some 400 passes, nearly all of them on steps whose
// outcome is plain after a few. Here a step ends as soon as it is plainly converging. Only one that
// is not goes on, to the full tolerance.
#pragma once

#include <span>
#include <vector>

#include "stages/lib/network/passes.hpp"
#include "stages/lib/process/denoiser.hpp"

namespace dgprobe {

struct PicardForecast {
  /// 1 or 0, or unresolved if the steps between them used up the budget.
  Estimate converges;
  /// The first step that did not converge, or else the one that took the most iterations.
  Step worst{};
  int64_t passes = 0;
};

/// For each row of x0 [N, D]. The points share their batches.
std::vector<PicardForecast> forecast_picard(const Denoiser& denoiser, std::span<const Step> steps,
                                            const Tensor& x0, const Progress& progress);

}  // namespace dgprobe
