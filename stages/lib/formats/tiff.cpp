#include "stages/lib/formats/tiff.hpp"

#include <fmt/format.h>
#include <tiffio.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <memory>

namespace dgprobe {
namespace {

using Message = std::array<char, 1024>;

class Decoder {
 public:
  explicit Decoder(const std::filesystem::path& path) : file_(path), tiff_(nullptr, TIFFClose) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, &warning_);
    tiff_.reset(TIFFOpenExt(path.c_str(), "rm", options.get()));
    require(tiff_ != nullptr);
  }

  Picture picture(Decode decode) {
    if (field<uint16_t>(TIFFTAG_SAMPLEFORMAT) != SAMPLEFORMAT_UINT)
      file_.refuse(
          "holds signed or floating-point values, whose range it does not give; save it as .npy, "
          "in the model's units");
    const auto bits = field<uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const auto space = field<uint16_t>(TIFFTAG_PHOTOMETRIC);
    const int64_t colours = space == PHOTOMETRIC_RGB ? 3 : 1;
    const int64_t samples = field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const bool plain =
        (bits == 8 || bits == 16) && (space == PHOTOMETRIC_MINISBLACK || space == PHOTOMETRIC_RGB);
    if (plain && samples != colours && samples != colours + 1)
      file_.refuse(
          fmt::format("has {} bands, and is neither grey nor RGB; save it as .npy", samples));
    Picture picture = Picture::blank(file_, decode, field<uint32_t>(TIFFTAG_IMAGELENGTH),
                                     field<uint32_t>(TIFFTAG_IMAGEWIDTH), plain ? samples : 4,
                                     plain && bits == 16 ? at::kUInt16 : at::kByte);
    if (decode == Decode::header) return picture;

    const auto way = field<uint16_t>(TIFFTAG_ORIENTATION);
    if (plain) {
      read_samples(picture.pixels);
      picture.premultiplied = extra_sample() == EXTRASAMPLE_ASSOCALPHA;
      if (extra_sample() == EXTRASAMPLE_UNSPECIFIED)
        picture.pixels = picture.pixels.slice(2, 0, colours);
    } else {
      // The library converts palettes, inks and the rest to 8 bits. Asked for the file's own
      // orientation, it turns nothing.
      require(TIFFReadRGBAImageOriented(tiff_.get(), static_cast<uint32_t>(picture.width()),
                                        static_cast<uint32_t>(picture.height()),
                                        static_cast<uint32_t*>(picture.pixels.data_ptr()), way,
                                        1) != 0);
      picture.premultiplied = true;
    }
    picture.orient(way);
    picture.pages = TIFFNumberOfDirectories(tiff_.get());
    return picture;
  }

 private:
  /// They come in tiles, or in strips that are tiles as wide as the image, and perhaps by plane.
  void read_samples(const Tensor& pixels) {
    const bool tiled = TIFFIsTiled(tiff_.get()) != 0;
    const int64_t width = tiled ? field<uint32_t>(TIFFTAG_TILEWIDTH) : pixels.size(1);
    const int64_t height =
        tiled ? field<uint32_t>(TIFFTAG_TILELENGTH)
              : std::min<int64_t>(field<uint32_t>(TIFFTAG_ROWSPERSTRIP), pixels.size(0));
    const int64_t depth =
        field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? 1 : pixels.size(2);
    const Tensor tile =
        Picture::blank(file_, Decode::pixels, height, width, depth, pixels.scalar_type()).pixels;
    const auto read = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    uint32_t index = 0;
    for (const Tensor& plane : pixels.split(depth, 2)) {
      for (const Tensor& band : plane.split(height, 0)) {
        for (const Tensor& place : band.split(width, 1)) {
          const Tensor rows = tile.slice(0, 0, place.size(0));
          require(
              read(tiff_.get(), index++, tile.data_ptr(), static_cast<tmsize_t>(tile.nbytes())) >=
              static_cast<tmsize_t>(rows.nbytes()));
          place.copy_(rows.slice(1, 0, place.size(1)));
        }
      }
    }
  }

  [[nodiscard]] int extra_sample() const {
    uint16_t count = 0;
    const uint16_t* kinds = nullptr;
    TIFFGetFieldDefaulted(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return count > 0 ? kinds[0] : EXTRASAMPLE_UNSPECIFIED;
  }

  template <class Value>
  [[nodiscard]] Value field(uint32_t tag) const {
    Value value = 0;
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  void require(bool condition) const {
    if (!condition)
      file_.refuse(
          fmt::format("is cut short or damaged, or is not a readable TIFF: {}", error_.data()));
  }

  static int keep_message(TIFF* /*tiff*/, void* into, const char* /*module*/, const char* format,
                          va_list arguments) {
    Message& message = *static_cast<Message*>(into);
    std::ignore = std::vsnprintf(message.data(), message.size(), format, arguments);
    return 1;
  }

  BinaryFile file_;
  Message error_{};
  Message warning_{};
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_;
};

}  // namespace

Picture read_tiff(const std::filesystem::path& path, Decode decode) {
  return Decoder(path).picture(decode);
}

}  // namespace dgprobe
