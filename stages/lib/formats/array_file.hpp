#pragma once

#include <filesystem>

#include "stages/lib/formats/arrays.hpp"

namespace dgprobe {

enum class ArrayFormat : std::uint8_t { hdf5, npz, torch };

/// A file of named arrays, and the choice of the one that holds the points.
class ArrayFile {
 public:
  using Fits = std::function<bool(const std::vector<int64_t>&)>;

  /// It chooses the one that is `wanted`, or else the only one, or else the only one that fits.
  ArrayFile(std::filesystem::path path, ArrayFormat format, const std::string& wanted,
            const Fits& fits);

  /// It holds a network's weights, labels, or nothing else that could be meant for points.
  [[nodiscard]] bool is_unrelated() const;
  /// `expected` describes the points, for a message.
  [[nodiscard]] Tensor read(const std::string& expected) const;

 private:
  [[nodiscard]] bool holds_weights() const;

  std::filesystem::path path_;
  ArrayFormat format_;
  std::string wanted_;
  ArrayShapes arrays_;
  std::vector<std::string> fitting_;
};

}  // namespace dgprobe
