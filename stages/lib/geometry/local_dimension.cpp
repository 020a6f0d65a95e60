#include "stages/lib/geometry/local_dimension.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "stages/lib/geometry/noised_count.hpp"
#include "stages/lib/geometry/projector.hpp"

namespace dgprobe {
namespace {

/// Data that is about 1 in size is lost in more noise than this.
constexpr double kMostNoise = 24;
/// With more noise than this, a gap is in the data's overall covariance, and is nothing local.
constexpr double kMostLocalNoise = 1;
/// The least ratio of stiffness that earns a level a vote.
constexpr double kFaintGap = 2;
/// Four levels of a nearly ideal denoiser. Coarser ones would not change the answer.
constexpr double kDecisive = 10;
/// A spectrum this close to 1 is all tangent, and one this close to 0 is all normal.
constexpr double kNear = 0.3;
constexpr int kAmbientLevels = 4;
/// A model that keeps its ᾱ in single precision has eigenvalues that are off by this over σ².
constexpr double kScheduleRounding = 2e-7;
/// An eigenvalue is the data's, and not the network's error, from this many times P's asymmetry on.
/// Trained networks that blur flat data at their finest levels have reached 43.
constexpr double kBeyondError = 100;
/// Their blur has no gap this wide in it.
constexpr double kWideGap = 0.4;
/// From one level to the next, what curvature adds to an eigenvalue grows by more than this.
constexpr double kCurvatureGrowth = 2.5;
constexpr int64_t kDirectionPasses = 1024;

bool is_local(const Schedule& schedule, int64_t t) {
  return schedule.sigma(t) <= kMostLocalNoise * schedule.a(t);
}

Level examine(const Denoiser& denoiser, const Tensor& x0, int64_t t,
              const DimensionOptions& options, Random random) {
  const Tensor noise = random.normal(1, x0.size(1));
  const Tensor x = denoiser.schedule().a(t) * x0 + denoiser.schedule().sigma(t) * noise;
  const Projector projector(denoiser, x, t);
  SpectralAnalysis analysis(projector, options.analysis, random.split("analysis"));
  // The curve's other points are read whole only if that is as cheap as a probe.
  SpectralAnalysis::Options others = options.analysis;
  others.exact_up_to = std::min(others.exact_up_to, 2 * others.lanczos_steps);
  const Estimate count = count_over_noise(denoiser, x0, t, analysis, others, options.curve_target,
                                          random.split("points"));
  Level level{.t = t, .x = x, .spectrum = analysis.spectrum(), .count = count};

  // On the data, n − ε is about Pn, whose mean square is Σλ².
  const Tensor error = noise - projector.noise();
  level.on_data = dot_product(error, error) <=
                  (3 * analysis.sum_of([](double value) { return value * value; }).value) + 20;

  const Tensor& blocks = analysis.block_values();
  const std::vector<double> values =
      blocks.defined() ? to_vector(blocks.quantile(0.5, 0)) : level.spectrum.values;
  level.lowest = values.front();
  level.highest = values.back();
  level.gap = stiffest_gap(values);
  if (!is_local(denoiser.schedule(), t) || !level.on_data || level.gap.ratio < kFaintGap)
    return level;

  const double threshold = level.gap.threshold();
  int64_t rank = std::ranges::count_if(values, [&](double value) { return value > threshold; });
  if (blocks.defined()) {
    level.above_gap = {.value = static_cast<double>(rank * blocks.size(0))};
  } else {
    level.above_gap = analysis.count_above(threshold, options.curve_target);
    rank = std::llround(level.above_gap.value);
  }
  if (std::isnan(level.above_gap.standard_error))
    level.basis = analysis.leading(std::min(rank, options.analysis.max_basis));
  return level;
}

bool has_enough(const std::vector<Level>& levels) {
  const auto is_empty = [](const Level& level) { return level.highest < 0.5; };
  return std::ranges::any_of(lasting_gaps(levels),
                             [](const LastingGap& gap) { return gap.votes >= kDecisive; }) ||
         (levels.size() >= 2 && is_empty(levels.back()) && is_empty(levels[levels.size() - 2]));
}

bool is_all_tangent(const Level& level) {
  return level.lowest > 1 - kNear && level.highest < 1 + kNear;
}

bool fills_space(const std::vector<Level>& levels) {
  return std::ranges::count_if(levels, is_all_tangent) >= kAmbientLevels;
}

/// The local levels at which the point is off the data.
int64_t levels_off_data(const std::vector<Level>& levels, const Schedule& schedule) {
  return std::ranges::count_if(
      levels, [&](const Level& level) { return !level.on_data && is_local(schedule, level.t); });
}

/// At most of the levels where that can be told. A network's own error can make a point seem so at
/// the finest few.
bool is_off_data(const std::vector<Level>& levels, const Schedule& schedule) {
  return 2 * levels_off_data(levels, schedule) >
         std::ranges::count_if(noise_ladder(schedule),
                               [&](int64_t t) { return is_local(schedule, t); });
}

/// The standard deviation of the data along a direction that lies under the gap, or 0 if there is
/// no sign of one.
///
/// Such a direction has the eigenvalue s²/(s² + σ²/a²), so it shows best at the finest level that
/// has the gap. An ideal P is symmetric, so its asymmetry says how large the network's own error
/// is. A direction within that error still counts if a finer level has a wide gap below it.
double thickness_under(const LastingGap& gap, const std::vector<Level>& levels,
                       const Denoiser& denoiser, Random random) {
  const Level& level = *gap.finest;
  const double value = level.gap.low;
  const double sigma = denoiser.schedule().sigma(level.t);
  if (value <= kScheduleRounding / (sigma * sigma) || value >= 1 ||
      gap.next->gap.low > kCurvatureGrowth * value)
    return 0;
  const Projector projector(denoiser, level.x, level.t);
  const Tensor v = random.normal(4, projector.dimension());
  const double asymmetry =
      euclidean_norm(projector.apply(v) - projector.apply_transposed(v)) / euclidean_norm(v);
  const bool has_own_gap = std::any_of(levels.data(), &level, [&](const Level& finer) {
    return finer.gap.high - finer.gap.low > kWideGap &&
           finer.above_gap.value > level.above_gap.value;
  });
  if (value <= kBeyondError * asymmetry && !has_own_gap) return 0;
  return sigma / denoiser.schedule().a(level.t) * std::sqrt(value / (1 - value));
}

/// What else a reader should know: the counts that hold at other scales.
std::string other_scales(const std::vector<LastingGap>& gaps, const LastingGap* chosen,
                         const Schedule& schedule) {
  std::string text;
  for (const LastingGap& gap : gaps) {
    if (&gap == chosen) continue;
    text += fmt::format(" Around σ={:.2g} it is {:.0f} instead.", schedule.sigma(gap.best->t),
                        gap.best->above_gap.value);
  }
  return text;
}

std::string curve_text(const std::vector<Level>& levels, const Schedule& schedule) {
  std::vector<std::string> points;
  for (const Level& level : levels) {
    if (level.count.value >= 0.5 && schedule.sigma(level.t) < 0.9) {
      points.push_back(
          fmt::format("{:.0f} at σ={:.2g}", level.count.value, schedule.sigma(level.t)));
    }
  }
  return points.empty() ? "" : fmt::format(": it is {}", fmt::join(points, ", "));
}

/// With no gap inside the spectrum, all of it may still lie on one side.
void decide_without_gap(LocalDimension& result, const Schedule& schedule, int64_t ambient) {
  const std::vector<Level>& levels = result.levels;
  const auto is_all_normal = [](const Level& level) {
    return level.on_data && level.highest < kNear;
  };
  if (fills_space(levels) && !is_off_data(levels, schedule)) {
    result.lid = {.value = static_cast<double>(ambient),
                  .status = Status::upper_bound,
                  .note =
                      "That is every direction: the data fills the space here, or the model has "
                      "not learned it."};
    result.t = std::ranges::find_if(levels, is_all_tangent)->t;
  } else if (levels.size() >= 2 && is_all_normal(levels[0]) && is_all_normal(levels[1])) {
    result.lid = {
        .value = 0,
        .status = Status::lower_bound,
        .note = fmt::format("The model holds this as an isolated point: it has memorised it, or "
                            "the data here is smaller than the finest noise, σ={:.2g}.",
                            schedule.sigma(0))};
    result.t = 0;
  } else if (levels_off_data(levels, schedule) >= 2) {
    result.lid = unresolved("the point lies off the data that the model has learned");
  } else {
    result.lid = unresolved("the spectrum has no lasting gap, so dimension depends on scale" +
                            curve_text(levels, schedule));
  }
}

}  // namespace

std::vector<int64_t> noise_ladder(const Schedule& schedule) {
  std::vector<int64_t> ladder;
  double next = 0;
  for (int64_t t = 0; t < schedule.steps(); ++t) {
    const double noise = schedule.sigma(t) / schedule.a(t);
    if (noise > kMostNoise && !ladder.empty()) break;
    if (noise < next) continue;
    ladder.push_back(t);
    next = 1.9 * noise;  // a little under 2, as the timesteps are whole
  }
  return ladder;
}

LocalDimension local_dimension(const Denoiser& denoiser, const Tensor& x0,
                               const DimensionOptions& options, const Random& random,
                               const Progress& progress) {
  const Schedule& schedule = denoiser.schedule();
  const std::vector<int64_t> ladder = noise_ladder(schedule);
  LocalDimension result;
  for (const int64_t t : ladder) {
    result.levels.push_back(examine(denoiser, x0, t, options, random.split(t)));
    progress(static_cast<double>(result.levels.size()) / static_cast<double>(ladder.size() + 1));
    if (has_enough(result.levels)) break;
  }

  const std::vector<LastingGap> gaps = lasting_gaps(result.levels);

  const LastingGap* chosen = fills_space(result.levels) || is_off_data(result.levels, schedule)
                                 ? nullptr
                                 : choose_gap(gaps);
  const bool resolved = chosen != nullptr;
  const auto wanted = static_cast<double>(options.directions);
  const Level& level = resolved
                           ? *chosen->best
                           : *std::ranges::min_element(result.levels, {}, [&](const Level& other) {
                               return std::abs(std::log((other.count.value + 1) / (wanted + 1)));
                             });
  result.directions_t = level.t;
  result.directions = resolved ? level.basis : Eigenpairs();
  if (resolved) {
    result.lid = level.above_gap;
    result.t = level.t;
  } else {
    decide_without_gap(result, schedule, x0.size(1));
  }

  if (!result.directions.vectors.defined()) {
    const Projector projector(denoiser, level.x, level.t);
    if (resolved) {
      result.lid = SpectralAnalysis(projector, options.analysis, random.split("count"))
                       .count_above(level.gap.threshold(), options.target);
    }
    SpectralAnalysis::Options brief = options.analysis;
    brief.max_passes = std::min(brief.max_passes, kDirectionPasses);
    if (options.directions > 0) {
      result.directions = SpectralAnalysis(projector, brief, random.split("directions"))
                              .leading(options.directions);
    }
  }
  if (resolved && result.lid.status == Status::ok) {
    result.lid.note = fmt::format(
        "The spectrum has a clear gap at {} noise levels, and the clearest at σ={:.2g} (t={}).",
        chosen->clear_levels, schedule.sigma(level.t), level.t);
    if (const double thickness =
            thickness_under(*chosen, result.levels, denoiser, random.split("asymmetry"));
        thickness > 0) {
      result.lid.status = Status::lower_bound;
      result.lid.note = fmt::format(
          "{:.0f} directions lie above a clear gap. The data extends in others too, by {:.1g} or "
          "less, and the noise is too coarse to be sure how many.",
          result.lid.value, thickness);
      for (const Level& finer :
           std::span<const Level>(std::as_const(result.levels).data(), chosen->finest)) {
        if (finer.above_gap.value <= result.lid.value || std::isnan(finer.above_gap.value))
          continue;
        result.lid.value = finer.above_gap.value;
        result.lid.standard_error = finer.above_gap.standard_error;
      }
    }
  }
  if (result.lid.status != Status::unresolved)
    result.lid.note += other_scales(gaps, chosen, schedule);
  return result;
}

}  // namespace dgprobe
