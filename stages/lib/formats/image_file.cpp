#include "stages/lib/formats/image_file.hpp"

#include "stages/lib/formats/bmp.hpp"
#include "stages/lib/formats/jpeg.hpp"
#include "stages/lib/formats/png.hpp"
#include "stages/lib/formats/refusal.hpp"
#include "stages/lib/formats/tiff.hpp"
#include "stages/lib/formats/webp.hpp"

namespace dgprobe {

Picture read_picture(const std::filesystem::path& path, Decode decode) {
  BinaryFile file(path);
  const std::string start = file.text(0, std::min<uint64_t>(file.size(), 4));
  if (start == "\x89PNG") return read_png(path, decode);
  if (start.starts_with("\xff\xd8\xff")) return read_jpeg(path, decode);
  if (start == "RIFF") return read_webp(path, decode);
  if (start.starts_with("II") || start.starts_with("MM")) return read_tiff(path, decode);
  if (start.starts_with("BM")) return read_bmp(path, decode);
  refuse(path, "is not a readable PNG, JPEG, WebP, TIFF or BMP: {}",
         start.empty() ? "it is empty" : "it starts as none of them does");
}

}  // namespace dgprobe
