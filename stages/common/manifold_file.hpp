#pragma once

#include "stages/common/declare.hpp"
#include "stages/common/model_file.hpp"
#include "stages/lib/datasets/manifold.hpp"

namespace dgprobe {

inline Input manifold_input() { return {.name = "manifold", .accepts = "manifold"}; }

/// A manifold is stored as the model that its ideal denoiser would be, whether or not it has one.
inline ModelFile to_model_file(const std::string& spec, const Manifold& manifold) {
  return {.architecture = "ideal",
          .config = spec,
          .shape = manifold.spec.shape(),
          .scheduler = {.schedule = ddpm_schedule()},
          .weights = {
              {"centres", manifold.centres}, {"signs", manifold.signs}, {"waves", manifold.waves}}};
}

inline Manifold to_manifold(const ModelFile& file) {
  return {.spec = ManifoldSpec::parse(file.config),
          .centres = file.weights.at("centres"),
          .signs = file.weights.at("signs"),
          .waves = file.weights.at("waves")};
}

inline ModelFile read_manifold_input(const Context& context) {
  return ModelFile::read(context.input("manifold").open());
}

/// While inspecting.
inline ManifoldSpec manifold_input_spec(const Context& context) {
  return ManifoldSpec::parse(context.facts("manifold").at("spec"));
}

}  // namespace dgprobe
