#include "stages/lib/formats/picture.hpp"

#include <fmt/format.h>
#include <libexif/exif-data.h>

#include <algorithm>
#include <bit>
#include <memory>

namespace dgprobe {
namespace {

constexpr int64_t kMostPixels = 1 << 28;

/// A photograph is converted this many pixels at a time, and so is never whole in double precision.
constexpr int64_t kStripPixels = 1 << 16;

/// Cameras and scanners that do not fill 16 bits have up to 14.
constexpr int kShallowBits = 14;

int orientation(std::string_view block) {
  constexpr std::string_view kStart{"Exif\0\0", 6};
  const std::string exif = std::string(block.starts_with(kStart) ? "" : kStart).append(block);
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(exif.data()),
                              static_cast<unsigned>(exif.size())),
      exif_data_unref);
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}

double white_of(const Tensor& pixels) { return pixels.scalar_type() == at::kByte ? 0xff : 0xffff; }

int64_t colours_of(const Tensor& pixels) { return pixels.size(2) < 3 ? 1 : 3; }

std::vector<Tensor> strips_of(const Tensor& pixels) {
  return pixels.split(std::max<int64_t>(1, kStripPixels / pixels.size(1)));
}

/// [H, W, C] as stored, to [channels, H, W].
Tensor to_shades(const Tensor& pixels, bool premultiplied, int64_t channels) {
  Tensor image = pixels.permute({2, 0, 1})
                     .to(at::kDouble, false, true, at::MemoryFormat::Contiguous)
                     .div_(white_of(pixels));
  const int64_t colours = colours_of(pixels);
  if (image.size(0) > colours) {
    const Tensor alpha = image[colours];
    image = image.slice(0, 0, colours);
    image = (premultiplied ? image : image * alpha) + (1 - alpha);
  }
  if (channels >= colours) return image.expand({channels, -1, -1});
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

Picture Picture::blank(const BinaryFile& file, Decode decode, int64_t height, int64_t width,
                       int64_t channels, at::ScalarType type) {
  if (height < 1 || width < 1) file.refuse("holds no pixels");
  if (height > kMostPixels / width)
    file.refuse(fmt::format("has more than {} pixels", kMostPixels));
  return {.pixels =
              at::empty({height, width, channels},
                        at::dtype(type).device(decode == Decode::header ? at::kMeta : at::kCPU))};
}

bool Picture::is_grey() const {
  return colours_of(pixels) == 1 || (pixels.select(2, 0).equal(pixels.select(2, 1)) &&
                                     pixels.select(2, 0).equal(pixels.select(2, 2)));
}

std::vector<std::string> Picture::remarks() const {
  const int64_t colours = colours_of(pixels);
  const bool deep = pixels.scalar_type() == at::kUInt16;
  int brightest = 0;
  bool transparent = false;
  for (const Tensor& strip : strips_of(pixels)) {
    if (deep)
      brightest = std::max(brightest, strip.slice(2, 0, colours).to(at::kInt).max().item<int>());
    if (!transparent && pixels.size(2) > colours)
      transparent = strip.select(2, colours).to(at::kInt).min().item<double>() < white_of(pixels);
  }
  std::vector<std::string> found;
  if (pages > 1) found.push_back(fmt::format("read from the first of its {} pages", pages));
  if (transparent) found.emplace_back("put on white where it is transparent");
  if (brightest > 0 && brightest < 1 << kShallowBits) {
    const int bits = std::bit_width(static_cast<unsigned>(brightest));
    found.push_back(fmt::format(
        "read as 16-bit, and so is dark: its largest value is {} of 65535, like {}-bit data",
        brightest, std::max(8, bits + (bits % 2))));
  }
  return found;
}

void Picture::orient(std::string_view exif) { orient(orientation(exif)); }

void Picture::orient(int way) {
  if (way < 2 || way > 8) return;
  if (way >= 5) pixels = pixels.transpose(0, 1);
  // LibTorch cannot flip unsigned 16-bit values.
  const at::ScalarType type = pixels.scalar_type();
  if (type == at::kUInt16) pixels = pixels.view(at::kShort);
  std::vector<int64_t> axes;
  if (way % 4 == 2 || way % 4 == 3) axes.push_back(1);
  if (way % 4 == 3 || way % 4 == 0) axes.push_back(0);
  if (!axes.empty()) pixels = pixels.flip(axes);
  pixels = pixels.view(type);
}

Tensor Picture::fitted(int64_t channels, int64_t to_height, int64_t to_width) const {
  const double aspect = static_cast<double>(to_width) / static_cast<double>(to_height);
  const Tensor cropped = centre(centre(pixels, 0, static_cast<double>(width()) / aspect), 1,
                                static_cast<double>(height()) * aspect);
  std::vector<Tensor> strips;
  for (const Tensor& strip : strips_of(cropped))
    strips.push_back(resized(to_shades(strip, premultiplied, channels), strip.size(0), to_width));
  return resized(at::cat(strips, 1), to_height, to_width);
}

}  // namespace dgprobe
