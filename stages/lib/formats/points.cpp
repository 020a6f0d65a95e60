#include "stages/lib/formats/points.hpp"

#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "stages/lib/formats/binary_file.hpp"
#include "stages/lib/formats/hdf5.hpp"
#include "stages/lib/formats/jpeg.hpp"
#include "stages/lib/formats/npy.hpp"
#include "stages/lib/formats/png.hpp"
#include "stages/lib/formats/table.hpp"

namespace dgprobe {
namespace {

namespace fs = std::filesystem;
using Shape = std::vector<int64_t>;

/// Noised images pass ±1, but then they have negative values too.
constexpr double kPlainlyPixels = 10;
constexpr size_t kMostListed = 12;

constexpr std::array<std::pair<const char*, FileKind>, 9> kKinds{{{".png", FileKind::image},
                                                                  {".jpg", FileKind::image},
                                                                  {".jpeg", FileKind::image},
                                                                  {".jfif", FileKind::image},
                                                                  {".npy", FileKind::npy},
                                                                  {".h5", FileKind::hdf5},
                                                                  {".hdf5", FileKind::hdf5},
                                                                  {".xyz", FileKind::table},
                                                                  {".csv", FileKind::table}}};

template <class... Arguments>
[[noreturn]] void refuse(const fs::path& path, fmt::format_string<Arguments...> reason,
                         Arguments&&... arguments) {
  throw std::invalid_argument(path.string() + " " +
                              fmt::format(reason, std::forward<Arguments>(arguments)...));
}

bool has_extension(const fs::path& path, const char* extension) {
  return strcasecmp(path.extension().c_str(), extension) == 0;
}

Picture read_picture(const fs::path& path) {
  // Downloads often have the wrong extension.
  BinaryFile file(path);
  const std::string start = file.text(0, std::min<uint64_t>(file.size(), 4));
  if (start.starts_with("\xff\xd8\xff")) return read_jpeg(path);
  if (start == "\x89PNG") return read_png(path);
  refuse(path, "is not a readable PNG or JPEG: {}",
         start.empty() ? "it is empty" : "it starts as neither does");
}

Points from_image(const fs::path& path, const PointFormat& format) {
  const Shape& shape = format.shape;
  if (format.latent)
    refuse(path,
           "is an image, but the model works on its autoencoder's codes; give those, of shape {}",
           shape);
  if (shape.size() != 3 || (shape[0] != 1 && shape[0] != 3))
    refuse(path, "is an image, but the model takes arrays of shape {}", shape);
  const Picture picture = read_picture(path);
  Points points{
      .x = (2 * picture.fitted(shape[0], shape[1], shape[2]) - 1).to(at::kFloat).unsqueeze(0)};
  if (picture.height() != shape[1] || picture.width() != shape[2]) {
    const bool cropped = picture.height() * shape[2] != picture.width() * shape[1];
    points.note = fmt::format("{}resized from {}×{} to {}×{} pixels",
                              cropped ? "cropped about the centre and " : "", picture.width(),
                              picture.height(), shape[2], shape[1]);
  }
  return points;
}

Shape without_ones(at::IntArrayRef shape) {
  Shape kept = shape.vec();
  std::erase(kept, 1);
  return kept;
}

/// An array holds one point or several. Axes of size 1 may be missing, and points may be flat.
/// Returns its shape as points, or an empty one if it does not fit.
Shape as_points(at::IntArrayRef given, Shape shape) {
  if (shape[0] == -1 && given.size() >= 2) shape[0] = given[given.size() - 2];
  for (const at::IntArrayRef point : {given, given.slice(std::min<size_t>(1, given.size()))}) {
    if (without_ones(point) == without_ones(shape) ||
        without_ones(point) == Shape{c10::multiply_integers(shape)}) {
      shape.insert(shape.begin(), -1);
      return shape;
    }
  }
  return {};
}

/// The one that is named, or else the only one, or else the only one that fits.
std::string chosen_dataset(const fs::path& path, const PointFormat& format) {
  const std::map<std::string, Shape> arrays = hdf5_arrays(path);
  if (arrays.empty()) refuse(path, "holds no array of numbers");
  const std::string wanted = format.dataset.substr(format.dataset.starts_with('/') ? 1 : 0);
  std::vector<std::string> fitting;
  std::vector<std::string> listed;
  for (const auto& [name, shape] : arrays) {
    const bool fits =
        shape.size() > 1 && (format.shape.empty() || !as_points(shape, format.shape).empty());
    if (wanted.empty() ? arrays.size() == 1 || fits : name == wanted) fitting.push_back(name);
    if (listed.size() < kMostListed) listed.push_back(fmt::format("'{}' of shape {}", name, shape));
  }
  if (fitting.size() == 1) return fitting.front();
  if (!wanted.empty()) refuse(path, "has no array '{}', but {}", wanted, fmt::join(listed, ", "));
  if (fitting.empty())
    refuse(path, "has no array of points of shape {}, but {}", format.shape,
           fmt::join(listed, ", "));
  refuse(path, "has several arrays that fit; choose with --set dataset=NAME among {}",
         fmt::join(fitting | std::views::take(kMostListed), ", "));
}

Tensor read_array(const fs::path& path, const PointFormat& format) {
  if (kind_of(path) == FileKind::npy) return read_npy(path);
  if (kind_of(path) == FileKind::hdf5) return read_hdf5(path, chosen_dataset(path, format));
  const Tensor table = read_table(path);
  // After the coordinates, an .xyz file may have normals or colours.
  const bool in_space = format.shape.empty() || format.shape.back() == 3;
  return has_extension(path, ".xyz") && in_space ? table.slice(1, 0, 3) : table;
}

Points from_array(const fs::path& path, const PointFormat& format) {
  const Shape& shape = format.shape;
  const Tensor array = read_array(path, format);
  const Shape given = array.sizes().vec();
  if (as_points(given, shape).empty()) {
    const bool channels_last =
        shape.size() == 3 && given.size() >= 3 &&
        Shape(given.end() - 3, given.end()) == Shape{shape[1], shape[2], shape[0]};
    refuse(path, "has shape {}, but the model takes points of shape {} along the first axis{}",
           given, shape, channels_last ? "; move the channels before the height and width" : "");
  }
  Points points{.x = array.reshape(as_points(given, shape))};
  const auto low = array.min().item<double>();
  const auto high = array.max().item<double>();
  if (!std::isfinite(low) || !std::isfinite(high)) refuse(path, "holds NaN or infinite values");
  if (shape.size() != 3) return points;
  if (low >= 0 && high > kPlainlyPixels) {
    const bool deep = high > 255;
    refuse(
        path,
        "runs from {:g} to {:g}, like {} pixels; the model's units are -1 to 1, so save x / {} - 1",
        low, high, deep ? "16-bit" : "0-255", deep ? 32767.5 : 127.5);
  }
  if (!format.latent && low < high && (low >= 0 || std::max(-low, high) > kPlainlyPixels))
    points.note = fmt::format(
        "taken as it is, from {:.3g} to {:.3g}, though the model's images run from -1 to 1", low,
        high);
  return points;
}

}  // namespace

std::vector<std::string> point_extensions() {
  const auto extensions = std::views::keys(kKinds);
  return {extensions.begin(), extensions.end()};
}

FileKind kind_of(const fs::path& path) {
  for (const auto& [extension, kind] : kKinds) {
    if (has_extension(path, extension)) return kind;
  }
  refuse(path, "is of a kind that dgprobe does not read; it reads {}",
         fmt::join(point_extensions(), ", "));
}

Points read_points(const fs::path& path, const PointFormat& format) {
  return kind_of(path) == FileKind::image ? from_image(path, format) : from_array(path, format);
}

std::vector<Shape> possible_shapes(const fs::path& path, const std::string& dataset) {
  if (kind_of(path) == FileKind::image) {
    const Picture picture = read_picture(path);
    const Shape grey{1, picture.height(), picture.width()};
    const Shape colour{3, picture.height(), picture.width()};
    return picture.is_grey() ? std::vector{grey, colour} : std::vector{colour, grey};
  }
  const Shape whole = read_array(path, {.shape = {}, .dataset = dataset}).sizes().vec();
  if (whole.empty()) refuse(path, "holds a single number");
  if (whole.size() == 1) return {whole};
  std::vector<Shape> shapes{Shape(whole.begin() + 1, whole.end()), whole};
  // Grey images may lack their channel axis.
  if (whole.size() <= 3) shapes.push_back({1, whole[whole.size() - 2], whole.back()});
  return shapes;
}

}  // namespace dgprobe
