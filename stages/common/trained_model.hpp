#pragma once

#include "stages/common/model_artifact.hpp"
#include "stages/lib/models/training.hpp"

namespace dgprobe {

/// Trains from the task's checkpoint, if an earlier attempt left one, and writes `file` with the
/// weights and `raw/loss` as the node's output.
inline void train_and_write(pipeline::Context& context, ModelData file, const Weights& weights,
                            const std::function<Tensor(int64_t)>& loss, TrainingOptions options) {
  options.checkpoint = context.checkpoint();
  const std::vector<double> losses =
      train(weights.all(), loss, options, [&](double fraction) { context.progress(fraction); });
  ArtifactWriter& artifact = context.output();
  file.weights = weights.tensors();
  write_model(artifact, file);
  artifact.write("raw/loss", losses);
}

}  // namespace dgprobe
