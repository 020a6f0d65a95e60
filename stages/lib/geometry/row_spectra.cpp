#include "stages/lib/geometry/row_spectra.hpp"

#include <algorithm>
#include <optional>

#include "stages/lib/geometry/levels.hpp"
#include "stages/lib/geometry/projector.hpp"

namespace dgprobe {
namespace {

using Kind = Reading::Kind;
using Spectra = std::vector<RowSpectrum>;

/// With more noise than this, a gap is in the data's overall shape.
constexpr double kMostLocalNoise = 0.45;
/// A count below this share of a Gaussian's shows that the network has learned some structure.
constexpr double kLearned = 0.85;
/// In units of σ.
constexpr double kApart = 4;

double trace_of(const RowSpectrum& spectrum) {
  return std::ranges::fold_left(spectrum.values, 0.0, [](double sum, double value) {
    return sum + std::clamp(value, 0.0, 1.0);
  });
}

/// The count for a Gaussian with the data's covariance.
int64_t gaussian_count(const RowSpectrum& spectrum, const Surroundings& around) {
  return std::ranges::count_if(around.variances, [&](double variance) {
    return std::sqrt(variance) > spectrum.level.ratio();
  });
}

bool is_local(const RowSpectrum& spectrum) { return spectrum.level.ratio() <= kMostLocalNoise; }

std::optional<Reading> by_gap(const Spectra& spectra) {
  std::vector<Level> levels;
  for (const RowSpectrum& spectrum : spectra | std::views::take_while(is_local)) {
    Level& level = levels.emplace_back();
    level.gap = stiffest_gap(spectrum.values);
    if (level.gap.ratio < kFaintGap) continue;
    level.above_gap.value = static_cast<double>(std::ranges::count_if(
        spectrum.values, [&](double value) { return value > level.gap.threshold(); }));
  }
  const std::vector<LastingGap> gaps = lasting_gaps(levels);
  const LastingGap* lasting = choose_gap(gaps);
  const Level& best = lasting != nullptr
                          ? *lasting->best
                          : *std::ranges::max_element(
                                levels, {}, [](const Level& level) { return level.gap.ratio; });
  if (best.gap.ratio < kFaintGap) return std::nullopt;
  return Reading{.kind = lasting != nullptr ? Kind::gap : Kind::faint_gap,
                 .count = std::llround(best.above_gap.value),
                 .place = static_cast<size_t>(&best - levels.data())};
}

}  // namespace

int64_t RowSpectrum::count() const {
  return std::ranges::count_if(values, [](double value) { return value > 0.5; });
}

Spectra row_spectra(const Denoiser& denoiser, const Tensor& x0,
                    const std::vector<NoiseLevel>& levels) {
  Spectra spectra;
  for (const NoiseLevel& level : levels) {
    const Projector projector(denoiser, level.a * x0, level);
    const Tensor p = projector.apply(at::eye(x0.size(1)));
    const Tensor matrix = (p + p.t()) / 2;
    spectra.push_back({.level = level,
                       .matrix = matrix,
                       .values = to_vector(at::linalg_eigvalsh(matrix)),
                       .move = dot_product(projector.noise(), projector.noise())});
  }
  return spectra;
}

Reading read_spectra(const Spectra& spectra, const Surroundings& around) {
  const int64_t axes = std::ssize(around.variances);
  std::vector<size_t> learned;
  for (const auto& [place, spectrum] : std::views::enumerate(spectra)) {
    const auto most = static_cast<double>(gaussian_count(spectrum, around));
    if (!is_local(spectrum) || static_cast<double>(spectrum.count()) >= kLearned * most) continue;
    if (spectrum.count() > 0) {
      learned.push_back(place);
    } else if (around.nearest > kApart * spectrum.level.ratio()) {
      return {.kind = Kind::isolated, .count = 0, .place = static_cast<size_t>(place)};
    }
  }
  const std::optional<Reading> gap = by_gap(spectra);
  if (gap) {
    const RowSpectrum& at = spectra[gap->place];
    const bool is_short_axis = around.is_noiseless && spectra.front().count() == axes &&
                               gaussian_count(at, around) <= gap->count;
    if (!is_short_axis) return *gap;
  }
  if (gap || learned.empty())
    return {.kind = spectra.front().count() == axes ? Kind::full : Kind::gradual, .count = axes};
  const size_t place = std::ranges::max(
      learned, {}, [&](size_t i) { return trace_of(spectra[i + 1]) / trace_of(spectra[i]); });
  return {.kind = Kind::gradual, .count = spectra[place].count(), .place = place};
}

}  // namespace dgprobe
