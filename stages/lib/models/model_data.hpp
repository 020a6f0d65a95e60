#pragma once

#include <string>

#include "stages/lib/network/condition.hpp"
#include "stages/lib/process/process.hpp"

namespace dgprobe {

/// An encoder and a decoder, each as the records of an exported graph.
struct AutoencoderData {
  std::vector<int64_t> image_shape;  ///< Empty if there is none.
  NamedTensors encoder{};
  NamedTensors decoder{};
};

/// All that makes a model, before it can run. It knows no architecture, so that code which trains
/// or stores one does not depend on the others.
struct ModelData {
  std::string architecture;
  std::string config;  ///< For the architecture to read.
  /// Of one point. -1 stands for any number of a cloud's points.
  std::vector<int64_t> shape;
  Process process;
  /// For an exported graph, the bytes of its records.
  NamedTensors weights;
  std::string script{};  ///< The bytes of a TorchScript archive.

  std::vector<ConditionInput> inputs{};
  /// For a point that has no condition of its own.
  Condition usual_condition{};
  /// What the network was trained to take as no condition. It may name only some of the inputs.
  Condition null_condition{};

  bool latent = false;  ///< Its points are an autoencoder's codes.
  AutoencoderData autoencoder{};
};

}  // namespace dgprobe
