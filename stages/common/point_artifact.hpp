#pragma once

#include "stages/common/arrays.hpp"
#include "stages/lib/models/point.hpp"
#include "stages/lib/numerics/random.hpp"

namespace dgprobe {

inline Point read_point(const ArtifactReader& artifact) {
  return {
      .x = read_tensor(artifact, "x"),
      .class_name = artifact.has_attribute("class") ? artifact.attribute<std::string>("class") : "",
      .condition = read_tensors(artifact, "condition"),
      .origin = artifact.has_attribute("origin")
                    ? std::optional(artifact.attribute<int64_t>("origin"))
                    : std::nullopt};
}

/// For a point that a network made from `source`.
inline void write_origin(ArtifactWriter& artifact, const Tensor& source) {
  artifact.set_attribute("origin",
                         Random(0).split(source).integers(1, int64_t{1} << 62).item<int64_t>());
}

inline void write_point(ArtifactWriter& artifact, const Point& point) {
  write_tensor(artifact, "x", point.x);
  if (!point.class_name.empty()) artifact.set_attribute("class", point.class_name);
  write_tensors(artifact, "condition", point.condition);
  if (point.origin) artifact.set_attribute("origin", *point.origin);
}

}  // namespace dgprobe
