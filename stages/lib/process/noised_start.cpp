#include "stages/lib/process/noised_start.hpp"

#include <algorithm>
#include <cmath>

namespace dgprobe {
namespace {

/// The start has at least this σ/a. Below it the denoiser leaves too much of the noise in place.
constexpr double kLeastNoise = 0.05;
/// No value of the start's noise may grow beyond this.
constexpr double kMostNoise = 4.5;
/// The first rounds take out what the noise added along the data, and need no momentum.
constexpr int64_t kPlainRounds = 2;
constexpr double kMomentum = 0.5;
/// A round that leaves less than this share of the error is worth its passes.
constexpr double kQuickRate = 0.85;
/// It has stalled after this many rounds that gain less than a hundredth.
constexpr int64_t kPatience = 5;

struct Relaxation {
  Tensor x;
  Tensor velocity;
  /// The best point so far, and then where each step takes it but the last; from the cleanest.
  std::vector<Tensor> path{};
  double error = std::numeric_limits<double>::infinity();
  double rate = kNone;
  int64_t rounds = 0;
  int64_t stalled = 0;
  bool over = false;

  /// Counts a round, and returns whether it is the best so far.
  bool observe(const Tensor& miss, int64_t most_rounds, const NoisedStartOptions& options) {
    const double latest = euclidean_norm(miss) / std::sqrt(miss.numel());
    const double share = latest / error;
    const bool is_best = latest < error;
    stalled = share < 0.99 ? 0 : stalled + 1;
    if (is_best) {
      error = latest;
      rate = rounds > 0 ? share : kNone;
    }
    over = ++rounds >= most_rounds || stalled >= kPatience || latest <= options.tolerance ||
           (latest <= options.goal && share > kQuickRate);
    return is_best;
  }

  /// That of the k-th of the steps. The first has the residual of them all.
  [[nodiscard]] StepSummary summary(size_t k, int64_t branches, double most_error) const {
    return {.solver = Solver::noised,
            .converged = k > 0 || error <= most_error,
            .passes = rounds * branches,
            .residual = k == 0 ? error : 0,
            .rate = rate};
  }
};

}  // namespace

void start_from_noise(const Denoiser& denoiser, std::span<const Step> steps,
                      std::span<Ascent> ascents, const Tensor& noise,
                      const NoisedStartOptions& options) {
  const auto top = std::find_if(steps.begin(), steps.end() - 1,
                                [&](const Step& step) { return step.from.ratio() >= kLeastNoise; });
  const std::span<const Step> head(steps.begin(), top + 1);
  const double gain = top->from.a / steps.front().to.a;
  const double sigma = top->from.sigma;
  const int64_t most_rounds = options.max_passes / (std::ssize(head) * denoiser.branches());

  std::vector<Relaxation> points;
  points.reserve(ascents.size());
  for (int64_t i = 0; i < std::ssize(ascents); ++i)
    points.push_back(
        {.x = gain * ascents[i].x + sigma * noise[i], .velocity = at::zeros_like(ascents[i].x)});

  while (!std::ranges::all_of(points, &Relaxation::over)) {
    std::vector<size_t> active;
    std::vector<Tensor> rows;
    for (size_t i = 0; i < points.size(); ++i) {
      if (points[i].over) continue;
      active.push_back(i);
      rows.push_back(points[i].x);
    }
    std::vector<Tensor> levels(head.size() + 1);
    levels.back() = at::cat(rows);
    for (size_t k = head.size(); k-- > 0;)
      levels[k] = descend(denoiser, levels[k + 1], head.subspan(k, 1));

    for (int64_t row = 0; row < std::ssize(active); ++row) {
      Relaxation& point = points[active[row]];
      const Tensor& target = ascents[active[row]].x;
      const Tensor miss = target - levels[0][row];
      if (point.observe(miss, most_rounds, options)) {
        point.path.clear();
        for (const Tensor& level : std::span(levels).subspan(1))
          point.path.push_back(level.narrow(0, row, 1));
      }
      point.velocity = (point.rounds > kPlainRounds ? kMomentum : 0) * point.velocity + gain * miss;
      point.x = (point.x + point.velocity)
                    .clamp(gain * target - kMostNoise * sigma, gain * target + kMostNoise * sigma);
    }
  }

  for (size_t i = 0; i < points.size(); ++i) {
    const Relaxation& point = points[i];
    for (size_t k = 0; k < head.size(); ++k) {
      const StepSummary summary = point.summary(k, denoiser.branches(), options.most_error);
      ascents[i].steps.push_back({.step = head[k], .summary = summary, .x = point.path[k]});
    }
    ascents[i].noise = (point.path.back() - gain * ascents[i].x) / sigma;
    ascents[i].x = point.path.back();
  }
}

}  // namespace dgprobe
