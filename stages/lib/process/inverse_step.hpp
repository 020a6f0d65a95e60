#pragma once

#include <limits>
#include <span>
#include <vector>

#include "stages/lib/numerics/estimate.hpp"
#include "stages/lib/process/sampler.hpp"

namespace dgprobe {

struct InverseOptions {
  /// The RMS by which the step from the solution may miss its target.
  double tolerance = 5e-5;
  /// For one step of one point.
  int64_t max_passes = 400;
  /// Otherwise it is plain Picard iteration from the point before, for comparison.
  bool accelerate = true;
  /// The search gives up if its best point takes a value of ε beyond this.
  double most_noise = std::numeric_limits<double>::infinity();
};

/// Each of the first three takes over where the one before is slow or has stalled. The last is that
/// of noised_start.hpp.
enum class Solver : std::uint8_t { picard, anderson, newton, noised };

struct StepSummary {
  Solver solver = Solver::picard;  ///< The last of them that was needed.
  bool converged = false;
  bool too_noisy = false;  ///< It gave up at `most_noise`.
  int64_t passes = 0;
  /// The RMS miss, at the best point that was evaluated.
  double residual = kNone;
  /// ‖g(x) − g(x′)‖/‖x − x′‖ for the last two points. kNone if the first was good enough.
  double rate = kNone;
};

/// The step, in the terms in which its inverse is iterated. A flow has x = x₀ + σ·v, so its step is
/// also that of a process with a = 1 whose noise is the velocity v. That gives the usual iteration,
/// x ← x_s + (σ_t − σ_s)·v(x). In terms of ε it would crawl as the signal runs out.
Step as_iterated(Step step);

/// Undoes one step of a sampler: finds the x from which it leads to a given point. That x is a
/// fixed point of g(x) = `as_iterated(step).undo(x_s, ε(x))`.
class InverseStep {
 public:
  InverseStep(const Denoiser& denoiser, const Step& step);

  /// Solves for each row of `targets`, from that of `starts` and with that of `options`. The points
  /// share their passes' batches.
  [[nodiscard]] std::pair<Tensor, std::vector<StepSummary>> solve(
      const Tensor& targets, const Tensor& starts, std::span<const InverseOptions> options) const;

  /// g(x) − x for each row.
  [[nodiscard]] Tensor residuals(const Tensor& x, const Tensor& targets) const;
  /// The RMS by which the step misses its target, for each row of residuals.
  [[nodiscard]] Tensor misses(const Tensor& residuals) const {
    return row_dots(residuals, residuals).sqrt() / std::sqrt(residuals.size(1)) / gain_;
  }

 private:
  class Search;

  const Denoiser& denoiser_;
  Step step_;
  Step iterated_;
  /// g(x) − x is this times the miss. With no signal left, Eq. 2 holds for any x, and the step is
  /// about x_s = σ_s·x.
  double gain_;
};

}  // namespace dgprobe
