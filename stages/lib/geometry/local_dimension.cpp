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
/// Four levels of a nearly ideal denoiser. Coarser ones would not change the answer.
constexpr double kDecisive = 10;
/// Two levels of a good denoiser, or three of a fair one. A gap that shrinks faster than this from
/// one level to the next may lie under a direction that is thin, or that the network has not
/// learned.
constexpr double kConvincing = 3;
constexpr double kSteadyShare = 0.6;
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

bool is_local(const NoiseLevel& level) { return level.ratio() <= kMostLocalNoise; }

Level examine(const Denoiser& denoiser, const Tensor& x0, const NoiseLevel& at,
              const DimensionOptions& options, Random random) {
  const Tensor noise = random.normal(1, x0.size(1));
  const Tensor x = at.a * x0 + at.sigma * noise;
  const Projector projector(denoiser, x, at);
  SpectralAnalysis analysis(projector, options.analysis, random.split("analysis"));
  // The curve's other points are read whole only if that is as cheap as a probe.
  SpectralAnalysis::Options others = options.analysis;
  others.exact_up_to = std::min(others.exact_up_to, 2 * others.lanczos_steps);
  const Estimate count = options.is_brief
                             ? Estimate()
                             : count_over_noise(denoiser, x0, at, analysis, others,
                                                options.curve_target, random.split("points"));
  Level level{.noise = at, .x = x, .spectrum = analysis.spectrum(), .count = count};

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
  if (!is_local(at) || !level.on_data || level.gap.ratio < kFaintGap) return level;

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

bool is_convincing(const std::vector<Level>& levels) {
  const std::vector<LastingGap> gaps = lasting_gaps(levels);
  return gaps.size() == 1 && gaps[0].votes >= kConvincing &&
         levels.back().gap.ratio >= kSteadyShare * gaps[0].best->gap.ratio;
}

bool is_all_tangent(const Level& level) {
  return level.lowest > 1 - kNear && level.highest < 1 + kNear;
}

bool fills_space(const std::vector<Level>& levels) {
  return std::ranges::count_if(levels, is_all_tangent) >= kAmbientLevels;
}

bool can_stop(const std::vector<Level>& levels, const DimensionOptions& options) {
  return has_enough(levels) || (options.is_brief && (is_convincing(levels) || fills_space(levels)));
}

/// The local levels at which the point is off the data.
int64_t levels_off_data(const std::vector<Level>& levels) {
  return std::ranges::count_if(
      levels, [](const Level& level) { return !level.on_data && is_local(level.noise); });
}

/// At most of the levels where that can be told. A network's own error can make a point seem so at
/// the finest few.
bool is_off_data(const std::vector<Level>& levels, const std::vector<NoiseLevel>& ladder) {
  return 2 * levels_off_data(levels) > std::ranges::count_if(ladder, is_local);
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
  const double sigma = level.noise.sigma;
  if (value <= kScheduleRounding / (sigma * sigma) || value >= 1 ||
      gap.next->gap.low > kCurvatureGrowth * value)
    return 0;
  const Projector projector(denoiser, level.x, level.noise);
  const Tensor v = random.normal(4, projector.dimension());
  const double asymmetry =
      euclidean_norm(projector.apply(v) - projector.apply_transposed(v)) / euclidean_norm(v);
  const bool has_own_gap = std::any_of(levels.data(), &level, [&](const Level& finer) {
    return finer.gap.high - finer.gap.low > kWideGap &&
           finer.above_gap.value > level.above_gap.value;
  });
  if (value <= kBeyondError * asymmetry && !has_own_gap) return 0;
  return level.noise.ratio() * std::sqrt(value / (1 - value));
}

/// What else a reader should know: the counts that hold at other scales.
std::string other_scales(const std::vector<LastingGap>& gaps, const LastingGap* chosen) {
  std::string text;
  for (const LastingGap& gap : gaps) {
    if (&gap == chosen) continue;
    text += fmt::format(" Around σ={:.2g} it is {:.0f} instead.", gap.best->noise.ratio(),
                        gap.best->above_gap.value);
  }
  return text;
}

std::string curve_text(const std::vector<Level>& levels) {
  std::vector<std::string> points;
  for (const Level& level : levels) {
    if (level.count.value >= 0.5 && level.noise.ratio() < 2) {
      points.push_back(fmt::format("{:.0f} at σ={:.2g}", level.count.value, level.noise.ratio()));
    }
  }
  return points.empty() ? "" : fmt::format(": it is {}", fmt::join(points, ", "));
}

/// With no gap inside the spectrum, all of it may still lie on one side.
void decide_without_gap(LocalDimension& result, const std::vector<NoiseLevel>& ladder,
                        int64_t ambient) {
  const std::vector<Level>& levels = result.levels;
  const auto is_all_normal = [](const Level& level) {
    return level.on_data && level.highest < kNear;
  };
  if (fills_space(levels) && !is_off_data(levels, ladder)) {
    result.lid = {.value = static_cast<double>(ambient),
                  .status = Status::upper_bound,
                  .note =
                      "That is every direction: the data fills the space here, or the model has "
                      "not learned it."};
    result.at = std::ranges::find_if(levels, is_all_tangent)->noise;
  } else if (levels.size() >= 2 && is_all_normal(levels[0]) && is_all_normal(levels[1])) {
    result.lid = {
        .value = 0,
        .status = Status::lower_bound,
        .note = fmt::format("The model holds this as an isolated point: it has memorised it, or "
                            "the data here is smaller than the finest noise, σ={:.2g}.",
                            ladder.front().ratio())};
    result.at = ladder.front();
  } else if (levels_off_data(levels) >= 2) {
    result.lid = unresolved("the point lies off the data that the model has learned");
  } else {
    result.lid = unresolved("the spectrum has no lasting gap, so dimension depends on scale" +
                            curve_text(levels));
  }
}

/// The data is thick under the gap, so the most that any finer level counts is a lower bound.
void bound_below(Estimate& lid, double thickness, std::span<const Level> finer_levels) {
  lid.status = Status::lower_bound;
  lid.note = fmt::format(
      "{:.0f} directions lie above a clear gap. The data extends in others too, by {:.1g} or "
      "less, and the noise is too coarse to be sure how many.",
      lid.value, thickness);
  for (const Level& finer : finer_levels) {
    if (finer.above_gap.value <= lid.value || std::isnan(finer.above_gap.value)) continue;
    lid.value = finer.above_gap.value;
    lid.standard_error = finer.above_gap.standard_error;
  }
}

}  // namespace

LocalDimension local_dimension(const Denoiser& denoiser, const Tensor& x0,
                               const DimensionOptions& options, const Random& random,
                               const Progress& progress) {
  const std::vector<NoiseLevel> ladder =
      denoiser.process().ladder(options.is_brief ? kMostLocalNoise : kMostNoise);
  LocalDimension result;
  for (const NoiseLevel& at : ladder) {
    result.levels.push_back(examine(denoiser, x0, at, options, random.split(at.index)));
    progress(static_cast<double>(result.levels.size()) / static_cast<double>(ladder.size() + 1));
    if (can_stop(result.levels, options)) break;
  }

  const std::vector<LastingGap> gaps = lasting_gaps(result.levels);

  const LastingGap* chosen =
      fills_space(result.levels) || is_off_data(result.levels, ladder) ? nullptr : choose_gap(gaps);
  const bool resolved = chosen != nullptr;
  const auto wanted = static_cast<double>(options.directions);
  const Level& level = resolved
                           ? *chosen->best
                           : *std::ranges::min_element(result.levels, {}, [&](const Level& other) {
                               return std::abs(std::log((other.count.value + 1) / (wanted + 1)));
                             });
  result.directions_at = level.noise;
  result.directions = resolved ? level.basis : Eigenpairs();
  if (resolved) {
    result.lid = level.above_gap;
    result.at = level.noise;
  } else {
    decide_without_gap(result, ladder, x0.size(1));
  }

  if (!result.directions.vectors.defined() && (resolved || options.directions > 0)) {
    const Projector projector(denoiser, level.x, level.noise);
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
        "The spectrum has a clear gap at {} noise levels, and the clearest at σ={:.2g} (t={:g}).",
        chosen->clear_levels, level.noise.ratio(), level.noise.t);
    const double thickness =
        thickness_under(*chosen, result.levels, denoiser, random.split("asymmetry"));
    if (thickness > 0)
      bound_below(result.lid, thickness, {std::as_const(result.levels).data(), chosen->finest});
  }
  if (result.lid.status != Status::unresolved) result.lid.note += other_scales(gaps, chosen);
  return result;
}

}  // namespace dgprobe
