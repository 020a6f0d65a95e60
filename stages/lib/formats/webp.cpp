#include "stages/lib/formats/webp.hpp"

#include <webp/decode.h>
#include <webp/demux.h>

#include <memory>

namespace dgprobe {

Picture read_webp(const std::filesystem::path& path, Decode decode) {
  constexpr uint64_t kHeaderBytes = 64;
  constexpr const char* kDamaged = "is cut short or damaged, or is not a readable WebP";
  BinaryFile file(path);
  const std::string bytes =
      decode == Decode::header ? file.text(0, std::min(file.size(), kHeaderBytes)) : file.whole();
  const WebPData data{.bytes = reinterpret_cast<const uint8_t*>(bytes.data()),
                      .size = bytes.size()};
  int width = 0;
  int height = 0;
  if (WebPGetInfo(data.bytes, data.size, &width, &height) == 0) file.refuse(kDamaged);
  Picture picture = Picture::blank(file, decode, height, width, 4);
  if (decode == Decode::header) return picture;

  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> chunks(WebPDemux(&data),
                                                                        WebPDemuxDelete);
  if (!chunks) file.refuse(kDamaged);
  if ((WebPDemuxGetI(chunks.get(), WEBP_FF_FORMAT_FLAGS) & ANIMATION_FLAG) != 0)
    file.refuse("is an animation; save each frame as an image");
  if (WebPDecodeRGBAInto(data.bytes, data.size, picture.pixels.data_ptr<uint8_t>(),
                         picture.pixels.nbytes(), 4 * width) == nullptr)
    file.refuse(kDamaged);
  if (WebPChunkIterator exif{}; WebPDemuxGetChunk(chunks.get(), "EXIF", 1, &exif) != 0) {
    picture.orient(std::string(exif.chunk.bytes, exif.chunk.bytes + exif.chunk.size));
    WebPDemuxReleaseChunkIterator(&exif);
  }
  return picture;
}

}  // namespace dgprobe
