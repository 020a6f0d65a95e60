#include "stages/lib/formats/jpeg.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <memory>

// libjpeg's headers need these before them, in this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace dgprobe {
namespace {

constexpr int kMostScans = 500;

class Decoder {
 public:
  Decoder(BinaryFile& file, std::FILE* stream) : file_(file) {
    jpeg_.err = jpeg_std_error(&errors_);
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
    jpeg_create_decompress(&jpeg_);
    jpeg_.client_data = this;
    progress_.progress_monitor = on_progress;
    jpeg_.progress = &progress_;
    jpeg_stdio_src(&jpeg_, stream);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(&jpeg_); }

  Picture picture(Decode decode) {
    jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(&jpeg_, TRUE);
    const bool inks = jpeg_.out_color_space == JCS_CMYK;
    Picture picture =
        Picture::blank(file_, decode, jpeg_.image_height, jpeg_.image_width, jpeg_.num_components);
    if (decode == Decode::header) return picture;
    if (jpeg_.out_color_space == JCS_UNKNOWN) refuse("its colours are of an unknown kind");
    const std::string block = exif();

    jpeg_start_decompress(&jpeg_);
    while (jpeg_.output_scanline < jpeg_.output_height) {
      const Tensor row = picture.pixels[jpeg_.output_scanline];
      auto* samples = row.data_ptr<uint8_t>();
      jpeg_read_scanlines(&jpeg_, &samples, 1);
      // Adobe's convention stores the light that each ink lets through.
      if (inks) row.slice(1, 0, 3).copy_((row.slice(1, 0, 3) * (row.slice(1, 3) / 255.0)).round_());
    }
    jpeg_finish_decompress(&jpeg_);
    if (inks) picture.pixels = picture.pixels.slice(2, 0, 3);
    picture.orient(block);
    return picture;
  }

 private:
  [[nodiscard]] std::string exif() const {
    for (const auto* marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      std::string block(marker->data, marker->data + marker->data_length);
      if (block.starts_with("Exif")) return block;
    }
    return "";
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    file_.refuse(fmt::format("is damaged, or is not a readable JPEG: {}", reason));
  }

  static void on_error(j_common_ptr jpeg) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    jpeg->err->format_message(jpeg, message.data());
    static_cast<Decoder*>(jpeg->client_data)->refuse(message.data());
  }

  /// The library only warns when it makes up pixels, so each warning is an error, but for those
  /// that lose nothing.
  static void on_message(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
        code != JWRN_NOT_SEQUENTIAL)
      on_error(jpeg);
  }

  static void on_progress(j_common_ptr jpeg) {
    const auto& self = *static_cast<Decoder*>(jpeg->client_data);
    if (self.jpeg_.input_scan_number > kMostScans) self.refuse("it has too many scans");
  }

  BinaryFile& file_;
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  jpeg_decompress_struct jpeg_{};
};

}  // namespace

Picture read_jpeg(const std::filesystem::path& path, Decode decode) {
  BinaryFile file(path);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(path.c_str(), "rb"),
                                                               std::fclose);
  if (!stream) file.refuse("cannot be opened");
  return Decoder(file, stream.get()).picture(decode);
}

}  // namespace dgprobe
