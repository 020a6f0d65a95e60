#pragma once

#include <filesystem>
#include <string>

#include "stages/lib/network/weights.hpp"

namespace dgprobe {

/// A folder that diffusers saved: a pipeline with unet/ and scheduler/, or all files side by side.
struct Checkpoint {
  std::string unet_config;  ///< As strict JSON.
  std::string scheduler_config;
  /// In single precision, and under diffusers' current names.
  NamedTensors weights;
  /// The pipeline has an autoencoder, so the UNet works on its codes and not on pixels.
  bool latent = false;

  /// Where the configuration, the scheduler's, the weights and the pipeline's list of parts may be,
  /// the preferred place first. The configuration stands in for the last where there is none.
  static std::vector<std::vector<std::string>> files();

  static Checkpoint read(const std::filesystem::path& folder);
  static std::string read_scheduler_config(const std::filesystem::path& folder);

  enum class Kind : std::uint8_t { exported, diffusers, torchscript };
  /// A model.pt counts only if there is nothing else, as reading the others runs no code.
  static Kind kind_of(const std::filesystem::path& folder);
};

}  // namespace dgprobe
