#include "stages/lib/process/inverse_step.hpp"

#include <algorithm>
#include <limits>

#include "stages/lib/numerics/gmres.hpp"
#include "stages/lib/numerics/multisecant.hpp"

namespace dgprobe {
namespace {

/// While each residual is at most this share of the last, Anderson would not save a pass.
constexpr double kQuickRate = 0.2;
/// Anderson has stalled after this many passes without a better point, or with a residual this many
/// times the best. It often gets worse for a while as it crosses a flat stretch.
constexpr int64_t kPatience = 60;
constexpr double kDivergence = 1e4;

// Each of Newton's linear systems is solved roughly, as the next will be another.
constexpr double kLinearShare = 0.05;
constexpr int64_t kMostProducts = 30;
constexpr int kMostHalvings = 4;

/// Most directions leave the data, and along them g contracts by about B/σ_t. A longer step takes
/// most of that out. Where B/σ_t is near 1, it would overshoot along the data.
double relaxation(double weight, double sigma) {
  return weight < sigma / 2 ? 1 / (1 - (0.9 * weight / sigma)) : 1;
}

}  // namespace

Step as_iterated(Step step) {
  NoiseLevel& from = step.from;
  if (from.a != 1 - from.sigma || from.of_sample != -from.of_noise) return step;
  from.a = step.to.a = 1;
  from.of_sample = 0;
  return step;
}

InverseStep::InverseStep(const Denoiser& denoiser, const Step& step)
    : denoiser_(denoiser),
      step_(step),
      iterated_(as_iterated(step)),
      gain_(iterated_.scale() > 0 ? iterated_.scale() : 1) {}

/// One point's way to its solution.
class InverseStep::Search {
 public:
  Search(const InverseStep& inverse, Tensor target, Tensor start, const InverseOptions& options)
      : inverse_(inverse),
        step_(inverse.iterated_),
        options_(options),
        relaxation_(options.accelerate ? relaxation(step_.weight(), step_.from.sigma) : 1),
        target_(std::move(target)),
        next_(std::move(start)) {}

  [[nodiscard]] const Tensor& target() const { return target_; }
  /// Where it wants the residual.
  [[nodiscard]] const Tensor& next() const { return next_; }
  [[nodiscard]] const StepSummary& summary() const { return summary_; }
  [[nodiscard]] bool is_over() const {
    return summary_.converged || passes_left() <= 0 || diverged_ || summary_.too_noisy;
  }

  /// Where g contracts quickly, applying it once more is free and gains a digit.
  [[nodiscard]] Tensor solution() const {
    const bool contracts = std::isnan(summary_.rate) ? relaxation_ > 1 : summary_.rate < 1;
    return summary_.converged && summary_.solver == Solver::picard && contracts
               ? best_.x + relaxation_ * best_.r
               : best_.x;
  }

  void advance(const Tensor& residual) {
    const Sample here{.x = next_, .r = residual};
    bool slow = false;
    if (last_.x.defined()) {
      slow = euclidean_norm(here.r) > kQuickRate * euclidean_norm(last_.r);
      const Tensor move = here.x - last_.x;
      const Tensor fall = last_.r - here.r;
      summary_.rate = euclidean_norm(move - fall) / euclidean_norm(move);
      secants_.observe(move, fall);
    }
    last_ = here;
    const double miss = record(here);
    if (is_over()) return;
    const bool lost = miss > kDivergence * summary_.residual;
    if (!options_.accelerate) {
      diverged_ = lost;
    } else if (lost || ++since_best_ > kPatience) {
      newton();
      since_best_ = 0;
      if (lost) {
        secants_ = {};
        last_ = best_;
      }
    } else if (slow) {
      summary_.solver = std::max(summary_.solver, Solver::anderson);
    }
    next_ = last_.x +
            (summary_.solver == Solver::picard ? relaxation_ * last_.r : secants_.step(last_.r));
  }

 private:
  struct Sample {
    Tensor x;
    Tensor r;
  };

  [[nodiscard]] int64_t passes_left() const {
    return (options_.max_passes - summary_.passes) / inverse_.denoiser_.branches();
  }

  /// Counts the pass that gave the sample, and returns its miss.
  double record(const Sample& sample) {
    summary_.passes += inverse_.denoiser_.branches();
    const auto miss = inverse_.misses(sample.r).item<double>();
    if (best_.x.defined() && miss >= summary_.residual) return miss;
    best_ = sample;
    since_best_ = 0;
    summary_.residual = miss;
    summary_.converged = miss <= options_.tolerance;
    summary_.too_noisy = is_too_noisy(sample);
    return miss;
  }

  /// By Eq. 2, B·ε = x + (a_t/a_s)·(miss − x_s).
  [[nodiscard]] bool is_too_noisy(const Sample& sample) const {
    const Step& step = inverse_.step_;
    if (!std::isfinite(options_.most_noise) || step.weight() == 0 || step.scale() == 0)
      return false;
    const Tensor weighted = sample.x + step.scale() * (sample.r / inverse_.gain_ - target_);
    return weighted.abs().max().item<double>() > options_.most_noise * std::abs(step.weight());
  }

  /// Newton–Krylov from the best point, for as long as a share of its step makes ‖r‖ smaller.
  /// Unlike the others, it also finds a solution that repels Picard iteration.
  void newton() {
    summary_.solver = Solver::newton;
    const Denoiser& denoiser = inverse_.denoiser_;
    Sample here = best_;
    for (bool better = true; better && !is_over() && passes_left() > 2;) {
      const Linearization jacobian = denoiser.linearize(here.x, step_.from);
      summary_.passes += denoiser.branches();
      const auto slope = [&](const Tensor& v) {
        summary_.passes += denoiser.branches();
        return v - step_.weight() * jacobian.apply(v);
      };
      Tensor move = gmres(slope, here.r, kLinearShare, std::min(kMostProducts, passes_left() - 1));
      better = false;
      for (int halving = 0; !better && halving <= kMostHalvings && !is_over();
           ++halving, move /= 2) {
        const Tensor x = here.x + move;
        const Sample trial{.x = x, .r = inverse_.residuals(x, target_)};
        record(trial);
        better = euclidean_norm(trial.r) < 0.95 * euclidean_norm(here.r);
        if (better) here = trial;
      }
    }
  }

  const InverseStep& inverse_;
  const Step& step_;
  InverseOptions options_;
  double relaxation_;
  Tensor target_;
  Tensor next_;
  Sample last_;
  Sample best_;
  Multisecant secants_;
  StepSummary summary_;
  int64_t since_best_ = 0;
  bool diverged_ = false;
};

Tensor InverseStep::residuals(const Tensor& x, const Tensor& targets) const {
  const auto [noise, sample] = denoiser_.denoise(x, step_.from);
  return gain_ * (targets - step_.to.a * sample - step_.to.sigma * noise);
}

std::pair<Tensor, std::vector<StepSummary>> InverseStep::solve(
    const Tensor& targets, const Tensor& starts, std::span<const InverseOptions> options) const {
  std::vector<Search> searches;
  searches.reserve(static_cast<size_t>(targets.size(0)));
  for (int64_t i = 0; i < targets.size(0); ++i)
    searches.emplace_back(*this, targets.narrow(0, i, 1), starts.narrow(0, i, 1), options[i]);

  while (true) {
    std::vector<Search*> active;
    std::vector<Tensor> points;
    std::vector<Tensor> wanted;
    for (Search& search : searches) {
      if (search.is_over()) continue;
      active.push_back(&search);
      points.push_back(search.next());
      wanted.push_back(search.target());
    }
    if (active.empty()) break;
    const Tensor x = at::cat(points);
    const Tensor r = residuals(x, at::cat(wanted));
    for (int64_t i = 0; i < r.size(0); ++i) active[i]->advance(r.narrow(0, i, 1));
  }

  std::vector<Tensor> solutions;
  std::vector<StepSummary> summaries;
  for (const Search& search : searches) {
    solutions.push_back(search.solution());
    summaries.push_back(search.summary());
  }
  return {at::cat(solutions), summaries};
}

}  // namespace dgprobe
