#pragma once

#include "stages/lib/diffusion/ddim.hpp"
#include "stages/lib/diffusion/inverse_step.hpp"

namespace dgprobe {

/// Told each step as it is solved: its timestep, the points there, and how each was found.
using StepObserver = std::function<void(int64_t t, const InverseStep& step, const Tensor& x,
                                        const std::vector<StepSummary>& summaries)>;

/// The latents, in double precision, that deterministic DDIM without clipping takes to the rows of
/// `points`. Each step starts from the noise that those before it predict.
Tensor ddim_invert(const Denoiser& denoiser, const Tensor& points, const DdimOptions& chain,
                   const InverseOptions& options, const StepObserver& observe);

}  // namespace dgprobe
