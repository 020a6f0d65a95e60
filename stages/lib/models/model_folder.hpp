#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "stages/lib/models/model_data.hpp"

namespace dgprobe {

struct FolderOptions {
  /// Of one point, in place of a UNet's `sample_size`.
  std::vector<int64_t> shape{};
  /// A TorchScript module does not say what it takes. Without `shape`, it gets the first of these
  /// that it runs on.
  std::function<std::vector<std::vector<int64_t>>()> likely_shapes{};
  std::optional<int64_t> label{};       ///< The class of points that have none of their own.
  std::optional<int64_t> null_label{};  ///< The class that stands for none.
};

/// Reads whichever kind of model the folder holds: an exported model.pt2, a diffusers UNet2DModel,
/// or a TorchScript model.pt, in that order, each with its scheduler.
ModelData read_model_folder(const std::filesystem::path& folder, const FolderOptions& options = {});

/// A UNet2DModel of this config.json. Checks each weight's name and shape, or makes it if `weights`
/// are fresh.
ModelData unet_data(const std::string& config_text, Weights weights);

}  // namespace dgprobe
