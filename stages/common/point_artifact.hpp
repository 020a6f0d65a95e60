#pragma once

#include "stages/common/arrays.hpp"
#include "stages/lib/models/point.hpp"

namespace dgprobe {

inline Point read_point(const ArtifactReader& artifact) {
  return {
      .x = read_tensor(artifact, "x"),
      .class_name = artifact.has_attribute("class") ? artifact.attribute<std::string>("class") : "",
      .condition = read_tensors(artifact, "condition")};
}

inline void write_point(ArtifactWriter& artifact, const Point& point) {
  write_tensor(artifact, "x", point.x);
  if (!point.class_name.empty()) artifact.set_attribute("class", point.class_name);
  write_tensors(artifact, "condition", point.condition);
}

}  // namespace dgprobe
