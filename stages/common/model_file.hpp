#pragma once

#include <string>

#include "pipeline/stage/context.hpp"
#include "stages/common/arrays.hpp"
#include "stages/lib/network/weights.hpp"
#include "stages/lib/process/scheduler_config.hpp"

namespace dgprobe {

/// A model as an artifact holds it. It knows no architecture, so that the stage which trains one
/// does not depend on the code of the others.
struct ModelFile {
  std::string architecture;
  std::string config;  ///< For the architecture to read.
  /// Of one point. -1 stands for any number of a cloud's points.
  std::vector<int64_t> shape;
  SchedulerConfig scheduler;
  NamedTensors weights;
  std::string script{};  ///< The bytes of a TorchScript archive.
  /// The class that the network is conditioned on, if any, and then perhaps the one that means
  /// none.
  std::vector<int64_t> labels{};
  bool latent = false;  ///< Its points are an autoencoder's codes.

  static ModelFile read(const ArtifactReader& artifact);
  static Schedule read_schedule(const ArtifactReader& artifact);
  void write(ArtifactWriter& artifact) const;
};

/// What a stage that gives a model says when it is inspected. A model is `conditioned` if its
/// network depends on the point that is probed.
inline pipeline::Json model_facts(int64_t timesteps, const std::vector<int64_t>& shape,
                                  bool conditioned = false) {
  return {{"timesteps", timesteps}, {"shape", shape}, {"conditioned", conditioned}};
}

}  // namespace dgprobe
