// Beside its rows, the artifact of a `curve` node has levels/{trace, stderr, squares, error}, from
// which later stages take the curve.
#pragma once

#include <ranges>

#include "stages/common/arrays.hpp"
#include "stages/lib/geometry/curve.hpp"

namespace dgprobe {

inline void write_curve(ArtifactWriter& artifact, const Curve& curve) {
  const auto column = [&](const char* name, const auto& value_of) {
    artifact.write(name,
                   std::vector(std::from_range, curve.points | std::views::transform(value_of)));
  };
  column("levels/trace", [](const CurvePoint& point) { return point.trace.value; });
  column("levels/stderr", [](const CurvePoint& point) { return point.trace.standard_error; });
  column("levels/squares", &CurvePoint::squares);
  column("levels/error", &CurvePoint::error);
  column("levels/sigma", [](const CurvePoint& point) { return point.level.ratio(); });
  if (curve.map.defined()) write_tensor(artifact, "raw/map", curve.map);
}

/// Of each level, only σ/a is known.
inline std::vector<CurvePoint> read_curve(const ArtifactReader& artifact) {
  const auto column = [&](const char* name) { return artifact.read<double>(name); };
  std::vector<CurvePoint> points;
  for (const auto& [trace, standard_error, squares, error, sigma] :
       std::views::zip(column("levels/trace"), column("levels/stderr"), column("levels/squares"),
                       column("levels/error"), column("levels/sigma"))) {
    points.push_back({.level = {.sigma = sigma},
                      .trace = {.value = trace, .standard_error = standard_error},
                      .squares = squares,
                      .error = error});
  }
  return points;
}

}  // namespace dgprobe
