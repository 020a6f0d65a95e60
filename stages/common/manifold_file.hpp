#pragma once

#include "stages/common/declare.hpp"
#include "stages/common/model_artifact.hpp"
#include "stages/lib/models/manifold_data.hpp"

namespace dgprobe {

inline Input manifold_input() { return {.name = "manifold", .accepts = "manifold"}; }

inline ModelData read_manifold_input(const Context& context) {
  return read_model(context.input("manifold").open());
}

/// While inspecting.
inline ManifoldSpec manifold_input_spec(const Context& context) {
  return ManifoldSpec::parse(context.facts("manifold").at("spec"));
}

}  // namespace dgprobe
