// A manifold is stored as the model that its ideal denoiser would be, whether or not it has one.
#pragma once

#include "stages/lib/datasets/manifold.hpp"
#include "stages/lib/models/model_data.hpp"

namespace dgprobe {

inline ModelData to_model_data(const std::string& spec, const Manifold& manifold) {
  return {.architecture = "ideal",
          .config = spec,
          .shape = manifold.spec.shape(),
          .process = {},
          .weights = {
              {"centres", manifold.centres}, {"signs", manifold.signs}, {"waves", manifold.waves}}};
}

inline Manifold to_manifold(const ModelData& data) {
  return {.spec = ManifoldSpec::parse(data.config),
          .centres = data.weights.at("centres"),
          .signs = data.weights.at("signs"),
          .waves = data.weights.at("waves")};
}

}  // namespace dgprobe
