#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stages/lib/formats/binary_file.hpp"
#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// How far into an image's file to read.
enum class Decode : std::uint8_t { header, pixels };

/// An image as its file has it. The values are taken without gamma or colour profiles, as training
/// pipelines take them.
struct Picture {
  /// [H, W, C] of 8 or 16 bits, as grey or RGB and then perhaps alpha. If only the header was
  /// decoded, it has a shape and a type but no values.
  Tensor pixels;
  bool premultiplied = false;  ///< The colours have been multiplied by alpha.
  int64_t pages = 1;           ///< In the file. This is the first.

  /// Room for what a header announces, unless that is far more pixels than a camera has.
  static Picture blank(const BinaryFile& file, Decode decode, int64_t height, int64_t width,
                       int64_t channels, at::ScalarType type = at::kByte);

  [[nodiscard]] int64_t height() const { return pixels.size(0); }
  [[nodiscard]] int64_t width() const { return pixels.size(1); }
  [[nodiscard]] bool is_grey() const;

  /// What about it may not be as the user expects, each as words that follow "it was".
  [[nodiscard]] std::vector<std::string> remarks() const;

  /// Turns and mirrors it by an EXIF orientation, from 1, which is upright, to 8.
  void orient(int way);
  /// The same by an EXIF block, with or without the "Exif" that starts it in a JPEG.
  void orient(std::string_view exif);

  /// As [1 or 3, height, width] in double precision, from 0 to 1. What is transparent shows white.
  /// It is cropped about its centre to those proportions, and resized by a triangle filter as wide
  /// as the scale, which is the antialiased bilinear one of Pillow and torchvision.
  [[nodiscard]] Tensor fitted(int64_t channels, int64_t to_height, int64_t to_width) const;
};

}  // namespace dgprobe
