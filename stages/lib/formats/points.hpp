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
  std::string dataset{};  ///< In a file of several arrays. If empty, the only one that fits.
  /// Of a table, by name or by number from 1. If empty, columns.hpp chooses them.
  std::vector<std::string> columns{};
};

struct Points {
  Tensor x;  ///< [n, shape…], in the model's units.
  /// What the user should know of how they were read, or empty. Its parts follow "it was", and "; "
  /// parts them.
  std::string note{};
};

enum class FileKind : std::uint8_t { image, npy, npz, hdf5, torch, ply, table };

/// In lower case.
std::vector<std::string> point_extensions();

/// From 0 to 2, how often files with its extension lie beside the points and hold something else.
int strayness(const std::filesystem::path& path);
/// Whether a file that was found in a folder is plainly not meant as points for this model: a
/// README, a list of labels, or a network. One that is damaged may be meant.
bool is_stray(const std::filesystem::path& path, const PointFormat& format);
/// The other files that its points may come from, relative to its folder.
std::vector<std::filesystem::path> linked_files(const std::filesystem::path& path);

// These throw std::invalid_argument, with the file's path and then the cause.

FileKind kind_of(const std::filesystem::path& path);
/// Of any file but an image or a table, in its own shape and type.
Tensor read_array(const std::filesystem::path& path, const PointFormat& format);
Points read_points(const std::filesystem::path& path, const PointFormat& format);
/// The shapes that the file's points may be meant to have, the likeliest first.
std::vector<std::vector<int64_t>> possible_shapes(const std::filesystem::path& path,
                                                  const std::string& dataset,
                                                  const std::vector<std::string>& columns = {});

}  // namespace dgprobe
