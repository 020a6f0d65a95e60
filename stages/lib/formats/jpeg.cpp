#include "stages/lib/formats/jpeg.hpp"

#include <fmt/format.h>
#include <turbojpeg.h>

#include <memory>

#include "stages/lib/formats/binary_file.hpp"

namespace dgprobe {
namespace {

constexpr int kMostScans = 500;
constexpr uint64_t kLargestFile = 1 << 30;

}  // namespace

Picture read_jpeg(const std::filesystem::path& path) {
  BinaryFile file(path);
  if (file.size() > kLargestFile) file.refuse("is larger than 1 GiB");
  const std::string bytes = file.text(0, file.size());
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  const std::unique_ptr<void, decltype(&tj3Destroy)> owner(tj3Init(TJINIT_DECOMPRESS), tj3Destroy);
  void* decoder = owner.get();
  // The library mends what it only warns of, and stray bytes between markers lose nothing.
  const auto check = [&](int status) {
    const std::string_view message = tj3GetErrorStr(decoder);
    if (status != 0 && (tj3GetErrorCode(decoder) == TJERR_FATAL ||
                        message.find("extraneous bytes") == std::string::npos))
      file.refuse(fmt::format("is not a readable JPEG: {}", message));
  };
  tj3Set(decoder, TJPARAM_SCANLIMIT, kMostScans);
  check(tj3DecompressHeader(decoder, data, bytes.size()));
  const int64_t height = tj3Get(decoder, TJPARAM_JPEGHEIGHT);
  const int64_t width = tj3Get(decoder, TJPARAM_JPEGWIDTH);
  if (height < 1 || width < 1) file.refuse("is not a readable JPEG: it holds no image");
  Picture::check_size(file, height, width);

  const int space = tj3Get(decoder, TJPARAM_COLORSPACE);
  const bool inks = space == TJCS_CMYK || space == TJCS_YCCK;
  Picture picture{.pixels = at::empty({height, width, inks ? 4 : 3}, at::kByte)};
  check(tj3Decompress8(decoder, data, bytes.size(), picture.pixels.data_ptr<uint8_t>(), 0,
                       inks ? TJPF_CMYK : TJPF_RGB));
  // Adobe's convention stores the light that each ink lets through.
  if (inks)
    picture.pixels = (picture.pixels.slice(2, 0, 3) * (picture.pixels.slice(2, 3) / 255.0))
                         .round_()
                         .to(at::kByte);
  picture.orient(bytes);
  return picture;
}

}  // namespace dgprobe
