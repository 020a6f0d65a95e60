#include "stages/lib/formats/png.hpp"

#include <fmt/format.h>
#include <png.h>

#include <cstring>

#include "stages/lib/formats/binary_file.hpp"

namespace dgprobe {
namespace {

class Decoder {
 public:
  explicit Decoder(BinaryFile& file)
      : file_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error,
                                    [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {
    png_set_read_fn(png_, this, on_read);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Picture picture(Decode decode) {
    png_read_info(png_, info_);
    const int64_t height = png_get_image_height(png_, info_);
    const int64_t width = png_get_image_width(png_, info_);
    png_set_expand(png_);
    png_set_swap(png_);
    png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);

    Picture picture =
        Picture::blank(file_, decode, height, width, png_get_channels(png_, info_),
                       png_get_bit_depth(png_, info_) == 16 ? at::kUInt16 : at::kByte);
    if (decode == Decode::header) return picture;
    std::vector<png_bytep> rows;
    rows.reserve(static_cast<size_t>(height));
    for (int64_t y = 0; y < height; ++y)
      rows.push_back(static_cast<png_bytep>(picture.pixels.data_ptr()) +
                     (y * png_get_rowbytes(png_, info_)));
    png_read_image(png_, rows.data());
    // The orientation may follow the pixels.
    png_read_end(png_, info_);

    png_uint_32 length = 0;
    if (png_bytep exif = nullptr; png_get_eXIf_1(png_, info_, &length, &exif) != 0)
      picture.orient(std::string(exif, exif + length));
    return picture;
  }

 private:
  static void on_error(png_structp png, png_const_charp message) {
    static_cast<Decoder*>(png_get_error_ptr(png))
        ->file_.refuse(fmt::format("is not a readable PNG: {}", message));
  }

  static void on_read(png_structp png, png_bytep into, size_t length) {
    auto& self = *static_cast<Decoder*>(png_get_io_ptr(png));
    std::memcpy(into, self.file_.text(self.offset_, length).data(), length);
    self.offset_ += length;
  }

  BinaryFile& file_;
  uint64_t offset_ = 0;
  png_structp png_;
  png_infop info_;
};

}  // namespace

Picture read_png(const std::filesystem::path& path, Decode decode) {
  BinaryFile file(path);
  return Decoder(file).picture(decode);
}

std::string encode_png(const Tensor& image) {
  const Tensor pixels =
      (255 * image.permute({1, 2, 0})).round().clamp(0, 255).to(at::kByte).contiguous();
  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  header.height = static_cast<png_uint_32>(image.size(1));
  header.width = static_cast<png_uint_32>(image.size(2));
  header.format = image.size(0) == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&header, bytes.data(), &size, 0, pixels.const_data_ptr(), 0,
                                nullptr) == 0)
    throw std::runtime_error(header.message);
  bytes.resize(size);
  return bytes;
}

}  // namespace dgprobe
