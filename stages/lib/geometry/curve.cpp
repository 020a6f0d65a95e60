#include "stages/lib/geometry/curve.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "stages/lib/geometry/noise_design.hpp"

namespace dgprobe {
namespace {

/// In a smaller image, noise that is ±1 at each frequency is too unlike a Gaussian.
constexpr int64_t kLeastSide = 12;
/// What single precision leaves of a trace that is otherwise exact.
constexpr double kRounding = 1e-3;

/// The size of the bias of probes over frequencies, as a share of the trace. It grows with the
/// noise, as fewer frequencies then carry the trace.
double bias_at(const NoiseLevel& level) { return 0.02 * std::sqrt(std::min(level.ratio(), 2.0)); }

Probes probes_for(const NoiseLevel& level, const CurveOptions& options) {
  const std::vector<int64_t>& shape = options.shape;
  const bool is_image = shape.size() == 3 && std::min(shape[1], shape[2]) >= kLeastSide;
  const bool bias_is_small = options.max_passes == 0 || 2 * bias_at(level) <= options.target.share;
  return is_image && bias_is_small ? Probes::frequencies : Probes::random;
}

/// One point's designs at one level, added up.
struct Sums {
  double trace = 0;
  double variance = 0;
  double squares = 0;
  double error = 0;
  double designs = 0;

  [[nodiscard]] Estimate mean(double bias) const {
    const double value = trace / designs;
    return {.value = value,
            .standard_error = std::hypot(std::sqrt(variance) / designs, bias * value, kRounding)};
  }
};

/// Adds the level to each curve.
void measure(const Denoiser& denoiser, const Tensor& x0, std::span<Random> randoms,
             const NoiseLevel& level, const CurveOptions& options, std::span<Curve> curves,
             const Tensor& maps) {
  const Probes probes = probes_for(level, options);
  const double bias = probes == Probes::frequencies ? bias_at(level) : 0;
  const int64_t dimension = x0.size(1);
  std::vector<Sums> sums(curves.size());
  const auto meets_target = [&](int64_t i) {
    return options.max_passes == 0 || options.target.samples_needed(sums[i].mean(bias), 1) <= 1;
  };

  Tensor map = at::zeros_like(x0);
  std::vector active(std::from_range, std::views::iota(int64_t{0}, x0.size(0)));
  for (int64_t passes = NoiseDesign::kVectors; !active.empty(); passes += NoiseDesign::kVectors) {
    std::vector<Tensor> draws;
    draws.reserve(active.size());
    for (const int64_t i : active)
      draws.push_back(randoms[i].normal(1, NoiseDesign::draws_needed(probes, dimension)));
    const NoiseDesign design(probes, options.shape, at::cat(draws), x0.device());
    const Tensor rows = at::tensor(active).to(x0.device());
    const Tensor noise = design.noise();
    const Tensor x = (level.a * x0.index_select(0, rows)).unsqueeze(1).add(noise, level.sigma);
    const NoiseDesign::Reading reading =
        design.read(noise - denoiser.noise(x.flatten(0, 1), level).view_as(noise));

    map.index_add_(0, rows, reading.map);
    for (const auto& [i, trace, variance, squares, error] :
         std::views::zip(active, to_vector(reading.trace), to_vector(reading.variance),
                         to_vector(reading.squares), to_vector(reading.error))) {
      Sums& sum = sums[i];
      sum = {.trace = sum.trace + trace,
             .variance = sum.variance + variance,
             .squares = sum.squares + squares,
             .error = sum.error + error,
             .designs = sum.designs + 1};
      curves[i].passes += NoiseDesign::kVectors * denoiser.branches();
    }
    std::erase_if(active, meets_target);
    if (passes + NoiseDesign::kVectors > options.max_passes) break;
  }

  std::vector<double> scales;
  for (int64_t i = 0; i < x0.size(0); ++i) {
    const Sums& sum = sums[i];
    const Estimate trace = sum.mean(bias);
    const double slack = std::min(3 * trace.standard_error, static_cast<double>(dimension));
    curves[i].points.push_back(
        {.level = level,
         .trace = trace.provided(meets_target(i), kBudgetSpent)
                      .provided(trace.value >= -slack &&
                                    trace.value <= static_cast<double>(dimension) + slack,
                                "it is outside [0, D]"),
         .squares = sum.squares / sum.designs,
         .error = sum.error / sum.designs});
    scales.push_back(sum.squares > 0 ? std::max(trace.value, 0.0) / sum.squares : 0);
  }
  maps.addcmul_(map, at::tensor(scales, at::kFloat).to(map.device()).unsqueeze(1));
}

}  // namespace

std::vector<NoiseLevel> curve_levels(const Process& process, int64_t count) {
  const double finest = process.ladder(0).front().ratio();
  const double coarsest = process.continuous ? std::min(1.0, process.continuous->coarsest) : 1;
  const auto timesteps = std::views::iota(int64_t{0}, process.timesteps());
  std::vector<NoiseLevel> levels;
  for (int64_t i = 0, next = 0; i < count; ++i) {
    const double ratio = finest * std::pow(coarsest / finest,
                                           static_cast<double>(i) / static_cast<double>(count - 1));
    if (process.continuous) {
      levels.push_back(process.continuous->level(ratio));
      continue;
    }
    const auto distance = [&](int64_t t) {
      return std::abs(std::log(process.at(t).ratio() / ratio));
    };
    while (next + 1 < std::ssize(timesteps) && distance(next + 1) < distance(next)) ++next;
    if (next < std::ssize(timesteps) && process.at(next).a > 0)
      levels.push_back(process.at(next++));
  }
  return levels;
}

// The error and the trace come from the same passes and rise together, so the trace's error bounds
// that of their ratio.
Estimate CurvePoint::surprise() const {
  const double expected = std::max(trace.value, 0.0) + 1;
  const double ratio = (error + 1) / expected;
  return {.value = ratio, .standard_error = ratio * trace.standard_error / expected};
}

Estimate Curve::surprise() const {
  double logarithms = 0;
  double variance = 0;
  double weights = 0;
  for (const CurvePoint& point : points | std::views::drop(points.size() > 1 ? 1 : 0)) {
    const Estimate ratio = point.surprise();
    const double weight = std::sqrt(std::max(point.trace.value, 0.0) + 1);
    logarithms += weight * std::log(ratio.value);
    variance += std::pow(weight * ratio.standard_error / ratio.value, 2);
    weights += weight;
  }
  const double mean = std::exp(logarithms / weights);
  return {.value = mean, .standard_error = mean * std::sqrt(variance) / weights};
}

std::vector<Curve> dimension_curves(const Denoiser& denoiser, const Tensor& x0,
                                    std::span<Random> randoms, const CurveOptions& options,
                                    const Progress& progress) {
  std::vector<Curve> curves(randoms.size());
  const auto levels = static_cast<double>(options.levels.size());
  const Tensor points = x0.to(denoiser.device());
  Tensor maps = at::zeros_like(points);
  for (const auto& [i, level] : std::views::enumerate(options.levels)) {
    measure(denoiser, points, randoms, level, options, curves, maps);
    progress(static_cast<double>(i + 1) / levels);
  }
  if (options.shape.size() != 3) return curves;
  maps = maps.unflatten(1, options.shape).sum(1).cpu() / levels;
  for (auto [i, curve] : std::views::enumerate(curves)) curve.map = maps[i];
  return curves;
}

}  // namespace dgprobe
