#pragma once

#include <string_view>

#include "stages/lib/formats/binary_file.hpp"
#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// An image as its file has it. The values are taken without gamma or colour profiles, as training
/// pipelines take them.
struct Picture {
  /// [H, W, 3], or [H, W, 4] with alpha, of 8 or 16 bits.
  Tensor pixels;

  /// Refuses a file whose header asks for far more pixels than a camera has.
  static void check_size(const BinaryFile& file, int64_t height, int64_t width);

  [[nodiscard]] int64_t height() const { return pixels.size(0); }
  [[nodiscard]] int64_t width() const { return pixels.size(1); }
  [[nodiscard]] bool is_grey() const;

  /// Turns and mirrors it as the EXIF block says, which is a JPEG file or starts with "Exif".
  void orient(std::string_view exif);

  /// As [1 or 3, height, width] in double precision, from 0 to 1. What is transparent shows white.
  /// It is cropped about its centre to those proportions, and resized by a triangle filter as wide
  /// as the scale, which is the antialiased bilinear one of Pillow and torchvision.
  [[nodiscard]] Tensor fitted(int64_t channels, int64_t to_height, int64_t to_width) const;
};

}  // namespace dgprobe
