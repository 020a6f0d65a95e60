// Whether a search for a gap in the spectrum is worth its passes. Real images have none, and their
// curve nearly always shows that at no further cost.
#pragma once

#include <span>

#include "stages/lib/geometry/curve.hpp"

namespace dgprobe {

/// Above a gap the count stays the same from level to level, so the curve is flat there, and P is a
/// projector. Where the curve of x0 [1, D] allows that, one or two Lanczos probes look for the gap.
/// A point with few coordinates is always worth the search.
bool may_have_gap(const Denoiser& denoiser, const Tensor& x0, std::span<const CurvePoint> curve,
                  Random random);

}  // namespace dgprobe
