#include "stages/lib/process/ascent.hpp"

#include <cmath>

namespace dgprobe {
namespace {

/// ε at the last solution, and how it changed. Higher orders only amplify the network's jitter in
/// t.
class NoiseForecast {
 public:
  explicit NoiseForecast(Tensor guess) : noise_(std::move(guess)), trend_(at::zeros_like(noise_)) {}

  [[nodiscard]] Tensor next() const { return follows_trend_ ? noise_ + trend_ : noise_; }

  void observe(const Tensor& noise) {
    const Tensor change = noise - noise_;
    // The first change is from nothing.
    follows_trend_ = ++seen_ > 2 && euclidean_norm(change - trend_) < euclidean_norm(change);
    noise_ = noise_ + change;
    trend_ = change;
  }

 private:
  Tensor noise_;
  Tensor trend_;
  int64_t seen_ = 0;
  bool follows_trend_ = false;
};

Tensor start_of(const Step& step, const Ascent& ascent, const NoiseForecast& forecast) {
  return ascent.options.accelerate ? step.undo(ascent.x, forecast.next())
                                   : as_iterated(step).undo(ascent.x, at::zeros_like(ascent.x));
}

}  // namespace

void ascend(const Denoiser& denoiser, std::span<const Step> steps, std::span<Ascent> ascents,
            const Progress& progress) {
  std::vector<NoiseForecast> forecasts;
  forecasts.reserve(ascents.size());
  for (const Ascent& ascent : ascents)
    forecasts.emplace_back(ascent.noise.defined() ? ascent.noise : at::zeros_like(ascent.x));

  for (size_t k = 0; k < steps.size(); ++k) {
    const Step& step = steps[k];
    std::vector<size_t> active;
    std::vector<Tensor> targets;
    std::vector<Tensor> starts;
    std::vector<InverseOptions> options;
    for (size_t i = 0; i < ascents.size(); ++i) {
      const Ascent& ascent = ascents[i];
      if (ascent.steps.size() != k || ascent.is_abandoned) continue;
      active.push_back(i);
      targets.push_back(ascent.x);
      options.push_back(ascent.options);
      options.back().tolerance =
          std::max(ascent.options.tolerance, ascent.share_of_noise * step.to.sigma);
      starts.push_back(start_of(step, ascent, forecasts[i]));
    }
    if (active.empty()) continue;

    const auto [solutions, summaries] =
        InverseStep(denoiser, step).solve(at::cat(targets), at::cat(starts), options);
    for (int64_t row = 0; row < solutions.size(0); ++row) {
      Ascent& ascent = ascents[active[row]];
      ascent.x = solutions.narrow(0, row, 1);
      const bool kept = ascent.keeps_every_point || is_fragile(step);
      ascent.steps.push_back(
          {.step = step, .summary = summaries[row], .x = kept ? ascent.x : Tensor()});
      ascent.is_abandoned =
          summaries[row].too_noisy || (ascent.ends_at_failure && !summaries[row].converged);
      if (step.weight() != 0)
        forecasts[active[row]].observe((ascent.x - step.scale() * targets[row]) / step.weight());
    }
    // The first steps take the most passes.
    progress(std::sqrt(static_cast<double>(k + 1) / static_cast<double>(steps.size())));
  }
}

}  // namespace dgprobe
