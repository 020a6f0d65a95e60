#include "stages/lib/geometry/gap_evidence.hpp"

#include <algorithm>
#include <cmath>

#include "stages/lib/geometry/levels.hpp"
#include "stages/lib/geometry/projector.hpp"
#include "stages/lib/numerics/spectral_analysis.hpp"

namespace dgprobe {
namespace {

/// Reading P whole then costs no more than a probe does.
constexpr int64_t kFewCoordinates = 48;
/// A flat curve keeps this share while σ/a grows at least so many times. A garment's or a
/// photograph's keeps about two thirds.
constexpr double kFlatShare = 0.85;
constexpr double kFlatSpan = 3;
/// Σλ²/Σλ of a projector. Garments reach 0.91.
constexpr double kProjectorShare = 0.95;
/// One probe might all but miss fewer directions.
constexpr double kFewDirections = 10;

/// Where the first flat stretch starts, but not among the finest levels, which networks blur. Data
/// that is too small to have such a stretch may still be a projector at the finest level.
const CurvePoint* likeliest_level(std::span<const CurvePoint> curve) {
  const auto end_of_stretch = [&](const CurvePoint& fine) {
    return std::ranges::find_if(curve, [&](const CurvePoint& point) {
      return point.level.ratio() >= kFlatSpan * fine.level.ratio();
    });
  };
  for (const CurvePoint& fine : curve) {
    const auto coarse = end_of_stretch(fine);
    if (coarse == curve.end()) break;
    const double doubt = 2 * std::hypot(fine.trace.standard_error, coarse->trace.standard_error);
    if (coarse->trace.value + doubt >= kFlatShare * fine.trace.value)
      return std::max(&fine, &*end_of_stretch(curve[0]));
  }
  return curve[0].squares >= kProjectorShare * curve[0].trace.value ? curve.data() : nullptr;
}

}  // namespace

bool may_have_gap(const Denoiser& denoiser, const Tensor& x0, std::span<const CurvePoint> curve,
                  Random random) {
  if (x0.size(1) <= kFewCoordinates) return true;
  const CurvePoint* point = likeliest_level(curve);
  if (point == nullptr) return false;
  const NoiseLevel& level = point->level;
  const Projector projector(denoiser, level.a * x0 + level.sigma * random.normal(1, x0.size(1)),
                            level);
  if (projector.block_size() <= kFewCoordinates) return true;
  const SpectralAnalysis analysis(
      projector, {.exact_up_to = 0, .first_probes = point->trace.value < kFewDirections ? 2 : 1},
      random.split("probes"));
  return stiffest_gap(analysis.spectrum().values).ratio >= kFaintGap;
}

}  // namespace dgprobe
