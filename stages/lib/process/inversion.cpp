#include "stages/lib/process/inversion.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "stages/lib/process/noised_start.hpp"

namespace dgprobe {
namespace {

// The sampler can magnify what the steps miss by. A point whose round trip is this many tolerances
// off is solved again,
constexpr double kMostMagnified = 10;
// to a tolerance this many times finer, if single precision allows it,
constexpr double kFiner = 25;
constexpr double kFinestTolerance = 1e-6;
// and with few passes for a step, as that may be out of reach.
constexpr int64_t kFinerPasses = 100;

// The errors that a noised start aims for leave room for what the other steps add.
constexpr double kFirstGoal = 0.45 * kRoundingError;
constexpr double kSecondGoal = 0.6 * kRoundingError;
// Where an attempt's latent was beyond the first of these, the next one's noise is the second, with
// the other sign.
constexpr double kSuspect = 4;
constexpr double kOffset = 3;
/// After a noised start, the other steps may miss by σ times this many times what it missed by.
constexpr double kShareOfMiss = 1.5;

using Rows = std::vector<int64_t>;

/// Which latents get their round trip. The others only guide the next attempt.
enum class RoundTrips : std::uint8_t { all, typical };

InverseOptions finer(InverseOptions options) {
  options.tolerance = std::max(options.tolerance / kFiner, kFinestTolerance);
  options.max_passes = std::min(options.max_passes, kFinerPasses);
  return options;
}

/// The best attempt so far at each point.
class Attempts {
 public:
  Attempts(const Denoiser& denoiser, const Tensor& points, const InversionOptions& options)
      : denoiser_(denoiser),
        points_(points.to(at::kDouble)),
        options_(options),
        steps_(denoiser.process().chain(options.steps)),
        exact_{.tolerance = options.tolerance.value_or(InverseOptions().tolerance),
               .max_passes = options.step_passes,
               .accelerate = options.accelerate},
        best_(static_cast<size_t>(points.size(0))),
        is_solved_(best_.size()) {
    if (!denoiser.can_denoise(steps_.back().from)) throw std::invalid_argument(kNoSignal);
  }

  template <class Predicate>
  [[nodiscard]] Rows rows_where(const Predicate& holds) const {
    Rows rows;
    for (int64_t i = 0; i < std::ssize(best_); ++i) {
      if (holds(best_[i])) rows.push_back(i);
    }
    return rows;
  }

  void solve_exactly(Rows rows, double most_noise, const Progress& progress) {
    std::erase_if(rows, [&](int64_t row) { return is_solved_[row]; });
    InverseOptions options = exact_;
    options.most_noise = most_noise;
    std::vector<Inversion> found = finish(rows, begin(rows, options), progress);

    for (size_t i = 0; i < rows.size(); ++i) {
      const bool magnified = found[i].latent.defined() && found[i].unconverged_steps() == 0 &&
                             found[i].error > kMostMagnified * exact_.tolerance;
      is_solved_[rows[i]] = found[i].latent.defined();
      keep_if_better(rows[i], std::move(found[i]));
      if (!magnified || !exact_.accelerate || exact_.tolerance <= kFinestTolerance) continue;
      Inversion again = finish({rows[i]}, begin({rows[i]}, finer(options)), [](double) {}).front();
      is_solved_[rows[i]] = again.latent.defined();
      if (again.unconverged_steps() > 0) again.latent = Tensor();
      keep_if_better(rows[i], std::move(again));
    }
  }

  void solve_from_noise(const Rows& rows, double goal, RoundTrips round_trips, const Random& random,
                        const Progress& progress) try {
    if (rows.empty()) return;
    std::vector<Tensor> noise;
    noise.reserve(rows.size());
    for (const int64_t row : rows) {
      noise.push_back(random.split(points_[row]).normal(1, points_.size(1)));
      if (!best_[row].latent.defined()) continue;
      const Tensor latent = best_[row].standard_latent();
      noise.back() = at::where(latent.abs() > kSuspect, -kOffset * latent.sign(), noise.back());
    }
    std::vector<Ascent> ascents = begin(rows, exact_);
    start_from_noise(denoiser_, steps_, ascents, at::cat(noise),
                     {.goal = goal,
                      .tolerance = exact_.tolerance,
                      .most_error = kRoundingError,
                      .max_passes = exact_.max_passes});
    for (size_t i = 0; i < rows.size(); ++i) {
      Ascent& ascent = ascents[i];
      const StepSummary& start = ascent.steps.front().summary;
      if (best_[rows[i]].error > kRoundingError) {
        ascent.options = finer(exact_);
      } else {
        ascent.share_of_noise = kShareOfMiss * std::min(start.residual, goal);
      }
      // The other steps cannot make up for a start that misses.
      ascent.is_abandoned = !start.converged;
    }
    std::vector<Inversion> found = finish(rows, std::move(ascents), progress, round_trips);
    for (size_t i = 0; i < rows.size(); ++i) keep_if_better(rows[i], std::move(found[i]));
  } catch (const std::range_error&) {
    // The network is not finite near one of the points, which may still have an exact latent.
    if (rows.size() > 1) throw;
  }

  std::vector<Inversion> take() && {
    for (Inversion& inversion : best_) inversion.passes -= round_trip_passes();
    return std::move(best_);
  }

 private:
  [[nodiscard]] int64_t round_trip_passes() const {
    return std::ssize(steps_) * denoiser_.branches();
  }

  [[nodiscard]] std::vector<Ascent> begin(const Rows& rows, const InverseOptions& options) const {
    std::vector<Ascent> ascents;
    ascents.reserve(rows.size());
    for (const int64_t row : rows)
      ascents.push_back({.x = points_.narrow(0, row, 1),
                         .options = options,
                         .keeps_every_point = options_.keeps_every_point});
    return ascents;
  }

  /// Takes the remaining steps, and measures the round trips. Their passes count for now.
  [[nodiscard]] std::vector<Inversion> finish(const Rows& rows, std::vector<Ascent> ascents,
                                              const Progress& progress,
                                              RoundTrips round_trips = RoundTrips::all) const {
    ascend(denoiser_, steps_, ascents, progress);
    std::vector<Inversion> found(rows.size());
    std::vector<Tensor> latents;
    std::vector<size_t> owners;
    for (size_t i = 0; i < rows.size(); ++i) {
      found[i].steps = std::move(ascents[i].steps);
      for (SolvedStep& step : found[i].steps) {
        found[i].passes += step.summary.passes;
        // A finer tolerance was only an aim.
        step.summary.converged =
            step.summary.converged || step.summary.residual <= exact_.tolerance;
      }
      if (ascents[i].is_abandoned) continue;
      found[i].latent = ascents[i].x[0].to(at::kFloat);
      if (round_trips == RoundTrips::typical && !found[i].is_typical()) continue;
      latents.push_back(found[i].latent);
      owners.push_back(i);
    }
    if (latents.empty()) return found;

    const Tensor decoded = descend(denoiser_, at::stack(latents).to(at::kDouble), steps_);
    for (const auto [row, i] : std::views::enumerate(owners)) {
      found[i].reconstruction = decoded[row];
      found[i].error =
          (found[i].reconstruction - points_[rows[i]]).square().mean().sqrt().item<double>();
      found[i].passes += round_trip_passes();
    }
    return found;
  }

  /// Lower is better.
  [[nodiscard]] std::pair<int, double> rank(const Inversion& attempt) const {
    if (!attempt.latent.defined()) return {4, 0};
    if (!attempt.reconstruction.defined()) return {3, 0};
    if (options_.tolerance || attempt.error > kRoundingError) return {2, attempt.error};
    return {attempt.is_typical() ? 0 : 1, attempt.error};
  }

  void keep_if_better(int64_t row, Inversion attempt) {
    Inversion& best = best_[row];
    attempt.passes = best.passes += attempt.passes;
    if (rank(attempt) < rank(best)) best = std::move(attempt);
  }

  const Denoiser& denoiser_;
  Tensor points_;
  InversionOptions options_;
  std::vector<Step> steps_;
  InverseOptions exact_;
  std::vector<Inversion> best_;
  /// Solving exactly has run to its end, and would only give the same again.
  std::vector<bool> is_solved_;
};

}  // namespace

int64_t Inversion::unconverged_steps() const {
  return std::ranges::count_if(steps,
                               [](const SolvedStep& step) { return !step.summary.converged; });
}

std::vector<Inversion> invert(const Denoiser& denoiser, const Tensor& points,
                              const InversionOptions& options, const Random& random,
                              const Progress& progress) {
  const auto part = [&](double from, double to) {
    return [&progress, from, to](double done) { progress(std::lerp(from, to, done)); };
  };
  const auto is_inexact = [](const Inversion& best) {
    return !best.reconstruction.defined() || best.error > kRoundingError;
  };
  const auto is_unfit = [&](const Inversion& best) {
    return is_inexact(best) || !best.is_typical();
  };
  const double unbounded = InverseOptions().most_noise;

  Attempts attempts(denoiser, points, options);
  if (options.tolerance || !options.accelerate) {
    attempts.solve_exactly(attempts.rows_where(is_inexact), unbounded, part(0, 0.8));
    return std::move(attempts).take();
  }
  // A spike in ε stays in the latent, so the first attempt ends as soon as one shows.
  attempts.solve_exactly(attempts.rows_where(is_unfit), kLargestTypical, part(0, 0.5));
  attempts.solve_from_noise(attempts.rows_where(is_unfit), kFirstGoal, RoundTrips::typical,
                            random.split(0), part(0.5, 0.85));
  attempts.solve_from_noise(attempts.rows_where(is_unfit), kSecondGoal, RoundTrips::all,
                            random.split(1), part(0.85, 0.9));
  attempts.solve_exactly(attempts.rows_where(is_inexact), unbounded, part(0.9, 0.95));
  return std::move(attempts).take();
}

}  // namespace dgprobe
