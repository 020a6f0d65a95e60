// LHSD (Osada, ICML 2026), a peer of `lid`: a soft count of the directions that are not stiff.
#pragma once

#include "stages/lib/numerics/spectral_analysis.hpp"
#include "stages/lib/process/denoiser.hpp"

namespace dgprobe {

struct LhsdOptions {
  /// The filter is 1/(1 + (s/cutoff)^power), for the stiffness s = max(0, 1 − λ).
  double cutoff = 0.1;
  double power = 4;
  SpectralAnalysis::Options analysis{};
};

struct Lhsd {
  Estimate dimension;
  NoiseLevel level;
  /// The cut-off has eigenvalues on both sides.
  bool is_between_peaks = false;
  /// The eigenvalues of the Hessian, s/σ², that are within 0.2 of the cut-off.
  double transition_mass = 0;
  /// The sum of f·(1 − f), for the filter f.
  double doubt = 0;
};

/// At the clean image of x0 [1, D].
Lhsd lhsd(const Denoiser& denoiser, const Tensor& x0, const NoiseLevel& level,
          const LhsdOptions& options, const Random& random);

/// At the level of the ladder that has the least transition mass, of those whose cut-off is between
/// the peaks. That is the paper's rule, and the least doubt settles a tie. With no such level, the
/// dimension is unresolved.
Lhsd lhsd_by_rule(const Denoiser& denoiser, const Tensor& x0, const LhsdOptions& options,
                  const Random& random);

}  // namespace dgprobe
