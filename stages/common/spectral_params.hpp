#pragma once

#include "stages/common/arrays.hpp"
#include "stages/common/estimator_params.hpp"
#include "stages/lib/numerics/spectral_analysis.hpp"

namespace dgprobe {

/// Adds the parameters of `spectral_options`.
inline std::vector<Param> spectral(std::vector<Param> params) {
  const SpectralAnalysis::Options defaults;
  params.insert(params.end(),
                {
                    exact_param(defaults.exact_up_to),
                    count("lanczos_steps", defaults.lanczos_steps,
                          "The most steps for each probe of the quadrature.", 20, 200),
                    count("max_basis", defaults.max_basis,
                          "The most eigenvectors to find and hold.", 0, 10'000),
                    inherited(count("max_passes", defaults.max_passes,
                                    "The budget for one timestep.", 1, 1e9)),
                });
  return params;
}

inline SpectralAnalysis::Options spectral_options(const Context& context) {
  return {.exact_up_to = context.integer("exact_up_to"),
          .lanczos_steps = context.integer("lanczos_steps"),
          .max_basis = context.integer("max_basis"),
          .max_passes = context.integer("max_passes")};
}

/// Adds the parameters of `count_target`.
inline std::vector<Param> counted(std::vector<Param> params) {
  params.push_back(inherited(
      real("count_error", 2, "The standard error to aim for in a sampled `lid_count`,", 1e-9)));
  params.push_back(inherited(real("count_share", 0.05, "or this share of it, if that is larger.")));
  return spectral(std::move(params));
}

inline Target count_target(const Context& context) {
  return {.error = context.real("count_error"), .share = context.real("count_share")};
}

inline void write_spectrum(ArtifactWriter& artifact, const std::string& group,
                           const Spectrum& spectrum) {
  artifact.write(group + "/eigenvalues", spectrum.values);
  artifact.write(group + "/weights", spectrum.weights);
}

}  // namespace dgprobe
