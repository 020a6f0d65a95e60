#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// What a model takes.
struct PointFormat {
  /// It has three axes for images, and may start with -1 for clouds of any size.
  std::vector<int64_t> shape;
  bool latent = false;    ///< An autoencoder's codes, which no image file holds.
  std::string dataset{};  ///< In an HDF5 file. If empty, the only one that fits.
};

struct Points {
  Tensor x;  ///< [n, shape…], in the model's units.
  /// What the user should know of how they were read, or empty.
  std::string note{};
};

enum class FileKind : std::uint8_t { image, npy, hdf5, table };

/// In lower case.
std::vector<std::string> point_extensions();

// These throw std::invalid_argument, with the file's path and then the cause.

FileKind kind_of(const std::filesystem::path& path);
Points read_points(const std::filesystem::path& path, const PointFormat& format);
/// The shapes that the file's points may be meant to have, the likeliest first.
std::vector<std::vector<int64_t>> possible_shapes(const std::filesystem::path& path,
                                                  const std::string& dataset);

}  // namespace dgprobe
