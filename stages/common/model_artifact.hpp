// A model as an artifact holds it. Its parts can be read alone, as the weights may be gigabytes.
#pragma once

#include "pipeline/stage/context.hpp"
#include "stages/common/arrays.hpp"
#include "stages/lib/models/model_data.hpp"

namespace dgprobe {

ModelData read_model(const ArtifactReader& artifact);
Process read_process(const ArtifactReader& artifact);
AutoencoderData read_autoencoder(const ArtifactReader& artifact);
std::vector<ConditionInput> read_condition_inputs(const ArtifactReader& artifact);
void write_model(ArtifactWriter& artifact, const ModelData& model);

/// What a stage that gives a model says when it is inspected.
struct ModelFacts {
  int64_t timesteps = 0;
  std::vector<int64_t> shape{};
  /// Its network depends on the point that is probed, or on that point's shape.
  bool needs_point = false;
  bool continuous = false;
  bool latent = false;
  std::vector<int64_t> image_shape{};
  std::vector<ConditionInput> inputs{};
  int64_t steps_offset = 0;
  Spacing spacing = Spacing::leading;

  static ModelFacts of(const pipeline::Context& context);
  [[nodiscard]] pipeline::Json json() const;
};

}  // namespace dgprobe
