// A user's rows as an artifact, and the model that was trained on them.
#pragma once

#include "stages/common/declare.hpp"
#include "stages/common/model_artifact.hpp"
#include "stages/lib/datasets/training_set.hpp"
#include "stages/lib/models/row_model.hpp"

namespace dgprobe {

/// About the size of such a model, before there is one to time.
constexpr pipeline::Needs kRowNeeds{.gflop = 3e-4, .seconds = 5e-6, .seconds_alone = 1e-4};

inline Input data_input() { return {.name = "data", .accepts = "data"}; }

inline void write_training_set(ArtifactWriter& artifact, const TrainingSet& set) {
  write_tensors(artifact, "coordinates", set.coordinates.tensors());
  write_tensor(artifact, "codes", set.codes);
  write_tensor(artifact, "order", set.order);
  write_tensor(artifact, "weights", set.weights);
  artifact.set_attribute("repeats", set.repeats);
  artifact.set_attribute("outliers", set.outliers);
}

inline TrainingSet read_training_set(const ArtifactReader& artifact) {
  return {.coordinates = Coordinates::from(read_tensors(artifact, "coordinates")),
          .codes = read_tensor(artifact, "codes"),
          .order = at::tensor(artifact.read<int64_t>("order")),
          .weights = at::tensor(artifact.read<int64_t>("weights")),
          .repeats = artifact.attribute<int64_t>("repeats"),
          .outliers = artifact.attribute<int64_t>("outliers")};
}

/// Throws unless the model was trained on rows.
inline RowConfig read_row_config(const ArtifactReader& model) {
  if (model.attribute<std::string>("architecture") != kRowArchitecture)
    throw InputError("this needs a model that was trained on rows, by `train_rows`");
  return Json::parse(model.attribute<std::string>("config"));
}

}  // namespace dgprobe
