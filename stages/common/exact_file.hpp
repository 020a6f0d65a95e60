#pragma once

#include "stages/common/model_file.hpp"
#include "stages/lib/diffusion/exact.hpp"

namespace dgprobe {

inline ModelFile to_model_file(const ExactMixture& mixture, Schedule schedule) {
  return {
      .architecture = "exact",
      .config = pipeline::to_line({{"dimensions", mixture.dimensions}, {"scale", mixture.scale}}),
      .shape = {mixture.centres.size(1)},
      .scheduler = {.schedule = std::move(schedule)},
      .weights = {{"centres", mixture.centres}, {"signs", mixture.signs}}};
}

inline ExactMixture to_exact_mixture(const ModelFile& model) {
  const auto config = pipeline::Json::parse(model.config);
  return {.dimensions = config.at("dimensions"),
          .scale = config.at("scale"),
          .centres = model.weights.at("centres"),
          .signs = model.weights.at("signs")};
}

}  // namespace dgprobe
