#include "stages/lib/formats/picture.hpp"

#include <fmt/format.h>
#include <libexif/exif-data.h>

#include <algorithm>
#include <memory>

namespace dgprobe {
namespace {

constexpr int64_t kMostPixels = 1 << 28;

/// A photograph is converted this many pixels at a time, and so is never whole in double precision.
constexpr int64_t kStripPixels = 1 << 16;

/// From 1, which is upright, to 8.
int orientation(std::string_view exif) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(exif.data()),
                              static_cast<unsigned>(exif.size())),
      exif_data_unref);
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}

/// [H, W, C] as stored, to [channels, H, W].
Tensor to_shades(const Tensor& pixels, int64_t channels) {
  const double white = pixels.scalar_type() == at::kByte ? 0xff : 0xffff;
  Tensor image = pixels.permute({2, 0, 1})
                     .to(at::kDouble, false, true, at::MemoryFormat::Contiguous)
                     .div_(white);
  if (image.size(0) == 4) image = image.slice(0, 0, 3) * image[3] + (1 - image[3]);
  if (channels == 3) return image;
  // ITU-R BT.601 luma, in a form that leaves grey exactly as it is.
  return (image[1] + 0.299 * (image[0] - image[1]) + 0.114 * (image[2] - image[1])).unsqueeze(0);
}

Tensor resized(const Tensor& image, int64_t height, int64_t width) {
  if (image.size(1) == height && image.size(2) == width) return image;
  return at::_upsample_bilinear2d_aa(image.unsqueeze(0), {height, width},
                                     /*align_corners=*/false)[0];
}

Tensor centre(const Tensor& pixels, int64_t axis, double length) {
  const int64_t kept = std::clamp<int64_t>(std::llround(length), 1, pixels.size(axis));
  return pixels.narrow(axis, (pixels.size(axis) - kept) / 2, kept);
}

}  // namespace

void Picture::check_size(const BinaryFile& file, int64_t height, int64_t width) {
  if (height * width > kMostPixels)
    file.refuse(fmt::format("has more than {} pixels", kMostPixels));
}

bool Picture::is_grey() const {
  return pixels.select(2, 0).equal(pixels.select(2, 1)) &&
         pixels.select(2, 0).equal(pixels.select(2, 2));
}

void Picture::orient(std::string_view exif) {
  const int way = orientation(exif);
  if (way < 2 || way > 8) return;
  if (way >= 5) pixels = pixels.transpose(0, 1);
  // LibTorch cannot flip unsigned 16-bit values.
  const at::ScalarType type = pixels.scalar_type();
  if (type == at::kUInt16) pixels = pixels.view(at::kShort);
  if (way % 4 == 2 || way % 4 == 3) pixels = pixels.flip(1);
  if (way % 4 == 3 || way % 4 == 0) pixels = pixels.flip(0);
  pixels = pixels.view(type);
}

Tensor Picture::fitted(int64_t channels, int64_t to_height, int64_t to_width) const {
  const double aspect = static_cast<double>(to_width) / static_cast<double>(to_height);
  const Tensor cropped = centre(centre(pixels, 0, static_cast<double>(width()) / aspect), 1,
                                static_cast<double>(height()) * aspect);
  std::vector<Tensor> strips;
  for (const Tensor& strip : cropped.split(std::max<int64_t>(1, kStripPixels / cropped.size(1))))
    strips.push_back(resized(to_shades(strip, channels), strip.size(0), to_width));
  return resized(at::cat(strips, 1), to_height, to_width);
}

}  // namespace dgprobe
