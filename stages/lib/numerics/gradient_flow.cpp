#include "stages/lib/numerics/gradient_flow.hpp"

#include <algorithm>
#include <cmath>

namespace dgprobe {
namespace {

/// The part of a flow's first energy that single precision can still resolve.
constexpr double kResolution = 1e-6;
constexpr double kSlowdown = 0.25;

}  // namespace

Flows gradient_flow(const std::function<Slope(const Tensor&)>& slope, const Tensor& starts,
                    const FlowOptions& options) {
  Tensor x = starts;
  Slope here = slope(x);
  Tensor step_sizes = at::full({starts.size(0), 1}, options.step_size, starts.options());
  std::vector<Tensor> energies;
  std::vector<Tensor> gradient_norms;
  for (int64_t step = 0;; ++step) {
    energies.push_back(here.energy);
    gradient_norms.push_back(row_dots(here.gradient, here.gradient).sqrt());
    const bool arrived =
        (gradient_norms.back() < options.tolerance * gradient_norms.front()).all().item<bool>();
    if (arrived || step == options.steps) break;

    const Tensor trial = x - step_sizes * here.gradient;
    const Slope there = slope(trial);
    const Tensor descends = (there.energy <= here.energy).unsqueeze(1);
    x = at::where(descends, trial, x);
    here = {.energy = at::minimum(there.energy, here.energy),
            .gradient = at::where(descends, there.gradient, here.gradient)};
    step_sizes = at::where(descends, step_sizes, step_sizes / 2);
  }
  return {.ends = x,
          .energies = at::stack(energies, 1),
          .gradient_norms = at::stack(gradient_norms, 1)};
}

LojasiewiczFit lojasiewicz_fit(std::span<const double> energies,
                               std::span<const double> gradient_norms) {
  const double least = std::ranges::min(energies);
  std::vector<double> log_gaps;
  std::vector<double> log_norms;
  for (size_t i = 0; i < energies.size(); ++i) {
    const double gap = energies[i] - least;
    const bool moved = i == 0 || energies[i] < energies[i - 1];
    if (!moved || gap <= kResolution * std::abs(energies[0]) || gradient_norms[i] == 0) continue;
    log_gaps.push_back(std::log(gap));
    log_norms.push_back(std::log(gradient_norms[i]));
  }
  const size_t skipped = log_gaps.size() / 4;
  const size_t kept = log_gaps.size() - (2 * skipped);
  return {.line = fit_line(std::span(log_gaps).subspan(skipped, kept),
                           std::span(log_norms).subspan(skipped, kept)),
          .settled = kept > 0 &&
                     gradient_norms.back() < kSlowdown * std::exp(log_norms[skipped + kept - 1])};
}

}  // namespace dgprobe
