#include "stages/lib/formats/bmp.hpp"

#include <leptonica/allheaders.h>

#include <memory>

namespace dgprobe {
namespace {

using namespace std::string_view_literals;
using Bitmap = std::unique_ptr<PIX, decltype([](PIX* pix) { pixDestroy(&pix); })>;

// Places in the header.
constexpr size_t kPixelsOffset = 10;
constexpr size_t kHeaderSize = 14;
constexpr size_t kWidth = 18;
constexpr size_t kHeight = 22;
constexpr size_t kDepth = 28;
constexpr size_t kCompression = 30;
constexpr size_t kMasks = 54;

constexpr uint64_t kBitFields = 3;
constexpr std::string_view kBlueGreenRed = "\0\0\xff\0\0\xff\0\0\xff\0\0\0"sv;
constexpr std::string_view kAlpha = "\0\0\0\xff"sv;

/// Leptonica takes only the plainest file. Photoshop pads the pixels, and other programs spell out
/// the usual order of the colours, or add a profile.
std::string with_plain_header(BinaryFile& file, uint64_t pixel_bytes, bool masks) {
  std::string bytes =
      file.text(0, std::max<uint64_t>(kMasks, file.integer(kPixelsOffset, 4)) + pixel_bytes);
  bytes.replace(kCompression, 8, 8, '\0');
  if (!masks) return bytes;
  bytes.replace(kPixelsOffset, 8, "\x36\0\0\0\x28\0\0\0"sv);
  return bytes.erase(kMasks, file.integer(kPixelsOffset, 4) - kMasks);
}

}  // namespace

Picture read_bmp(const std::filesystem::path& path, Decode decode) {
  BinaryFile file(path);
  const auto extent = [&](size_t place) -> int64_t {
    return static_cast<int32_t>(file.integer(place, 4));
  };
  const uint64_t depth = file.integer(kDepth, 2);
  const uint64_t compression = file.integer(kCompression, 4);
  const bool masks = compression == kBitFields && depth == 32 &&
                     file.text(kMasks, kBlueGreenRed.size()) == kBlueGreenRed;
  if (depth == 16 || (compression != 0 && !masks) ||
      kHeaderSize + file.integer(kHeaderSize, 4) < kMasks)
    file.refuse("is a compressed or unusual kind of BMP; save it as PNG");
  Picture picture = Picture::blank(file, decode, std::abs(extent(kHeight)), extent(kWidth), 4);
  if (decode == Decode::header) return picture;

  setMsgSeverity(L_SEVERITY_NONE);
  const auto read = [](const std::string& bytes) {
    return Bitmap(pixReadMemBmp(reinterpret_cast<const l_uint8*>(bytes.data()), bytes.size()));
  };
  const uint64_t row_bytes = ((static_cast<uint64_t>(picture.width()) * depth) + 31) / 32 * 4;
  Bitmap bitmap =
      read(with_plain_header(file, row_bytes * static_cast<uint64_t>(picture.height()), masks));
  if (bitmap && pixGetDepth(bitmap.get()) != 32) bitmap.reset(pixConvertTo32(bitmap.get()));
  if (!bitmap) file.refuse("is cut short or damaged, or is not a readable BMP");
  pixEndianByteSwap(bitmap.get());
  picture.pixels.copy_(at::from_blob(pixGetData(bitmap.get()), picture.pixels.sizes(), at::kByte));

  // The fourth byte is padding, unless a mask says otherwise.
  const size_t alpha_mask = kMasks + kBlueGreenRed.size();
  if (!masks || file.integer(kPixelsOffset, 4) <= alpha_mask || file.text(alpha_mask, 4) != kAlpha)
    picture.pixels = picture.pixels.slice(2, 0, 3);
  return picture;
}

}  // namespace dgprobe
