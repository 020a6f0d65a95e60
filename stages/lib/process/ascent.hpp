// One attempt at a point's latent: the sampler's steps, undone one after another from the cleanest.

#pragma once

#include "stages/lib/process/inverse_step.hpp"

namespace dgprobe {

struct SolvedStep {
  Step step;
  StepSummary summary;
  /// The solution, [1, D]. Of the steps that contract strongly it is kept only on request.
  Tensor x{};
};

struct Ascent {
  /// Where it has got to, as [1, D] in double precision.
  Tensor x;
  InverseOptions options{};
  /// A step may also miss by this times σ of the level that it leads to. Denoising takes out most
  /// of such a miss, as it does the noise.
  double share_of_noise = 0;
  /// A guess at ε for the next step, if there is one.
  Tensor noise{};
  std::vector<SolvedStep> steps{};
  bool keeps_every_point = false;
  /// Otherwise it goes on from the best point of a step that did not converge.
  bool ends_at_failure = false;
  /// It will take no further step.
  bool is_abandoned = false;
};

/// Whether B is at least half of σ_t, as it is for the last steps of sampling. Across the data g
/// then barely contracts, and the step can fold.
inline bool is_fragile(const Step& step) { return step.weight() >= step.from.sigma / 2; }

/// Takes each ascent through the steps that it has not taken yet. They share their batches, and
/// each step starts from the noise that those before it predict.
void ascend(const Denoiser& denoiser, std::span<const Step> steps, std::span<Ascent> ascents,
            const Progress& progress);

}  // namespace dgprobe
