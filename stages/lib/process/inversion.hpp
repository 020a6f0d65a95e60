// Which latent a point gets.
//
// With a tolerance, it is the one that solving each step to that tolerance leads to. Without one it
// is *typical*, which means that it could be Gaussian noise: editing and interpolation need that.
// It is then the exact latent if that is typical, and otherwise the one of noised_start.hpp.

#pragma once

#include <optional>

#include "stages/lib/process/ascent.hpp"

namespace dgprobe {

/// Gaussian noise has a value beyond this once in 500 million.
constexpr double kLargestTypical = 6;
/// The RMS by which rounding to 8 bits moves an image. No typical latent is bought with more.
constexpr double kRoundingError = 2.26e-3;

struct InversionOptions {
  int64_t steps = 50;
  /// The RMS by which each step may miss.
  std::optional<double> tolerance{};
  int64_t step_passes = InverseOptions().max_passes;
  bool accelerate = true;  ///< See InverseOptions.
  bool keeps_every_point = false;
};

struct Inversion {
  Tensor latent;  ///< [D], in single precision. Undefined if the attempt gave up.
  Tensor reconstruction;
  double error = 0;  ///< The round trip's RMS.
  /// Those of the attempt that was kept.
  std::vector<SolvedStep> steps;
  /// Those of all attempts, without the last round trip.
  int64_t passes = 0;

  /// The latent, in units of the noise that the sampler starts from.
  [[nodiscard]] Tensor standard_latent() const { return latent / steps.back().step.from.spread(); }
  [[nodiscard]] double largest() const { return standard_latent().abs().max().item<double>(); }
  [[nodiscard]] bool is_typical() const { return largest() <= kLargestTypical; }
  [[nodiscard]] int64_t unconverged_steps() const;
};

/// For each row of `points`, a latent that the sampler, without clipping, takes to it. A row's
/// draws follow from `random` and its values.
std::vector<Inversion> invert(const Denoiser& denoiser, const Tensor& points,
                              const InversionOptions& options, const Random& random,
                              const Progress& progress);

}  // namespace dgprobe
