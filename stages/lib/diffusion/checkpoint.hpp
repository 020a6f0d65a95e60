#pragma once

#include <filesystem>
#include <string>

#include "stages/lib/network/weights.hpp"

namespace dgprobe {

/// A folder that diffusers saved: a pipeline with unet/ and scheduler/, or all files side by side.
struct Checkpoint {
  std::string unet_config;
  std::string scheduler_config;
  /// In single precision, and under diffusers' current names.
  NamedTensors weights;

  /// Where the configuration, the scheduler's and the weights may be, the preferred place first.
  static std::vector<std::vector<std::string>> files();

  static Checkpoint read(const std::filesystem::path& folder);
  static std::string read_scheduler_config(const std::filesystem::path& folder);
  /// Whether the folder holds a model.pt, and no safetensors weights. Those come first, as reading
  /// them runs nothing.
  static bool is_torchscript(const std::filesystem::path& folder);
};

}  // namespace dgprobe
