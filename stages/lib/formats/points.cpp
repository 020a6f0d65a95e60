#include "stages/lib/formats/points.hpp"

#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "stages/lib/formats/array_file.hpp"
#include "stages/lib/formats/columns.hpp"
#include "stages/lib/formats/hdf5.hpp"
#include "stages/lib/formats/image_file.hpp"
#include "stages/lib/formats/npy.hpp"
#include "stages/lib/formats/pickle.hpp"
#include "stages/lib/formats/ply.hpp"

namespace dgprobe {
namespace {

namespace fs = std::filesystem;
using Shape = std::vector<int64_t>;

/// Noised images pass ±1, but then they have negative values too.
constexpr double kPlainlyPixels = 10;
/// Bytes that go no higher may be a mask, or have 4 bits.
constexpr double kFaintestPixels = 16;

struct Extension {
  const char* name = "";
  FileKind kind = FileKind::image;
  bool loose = false;  ///< Such files often hold other things than points.
};

constexpr auto kExtensions = std::to_array<Extension>({
    {.name = ".png", .kind = FileKind::image},
    {.name = ".jpg", .kind = FileKind::image},
    {.name = ".jpeg", .kind = FileKind::image},
    {.name = ".jfif", .kind = FileKind::image},
    {.name = ".webp", .kind = FileKind::image},
    {.name = ".tif", .kind = FileKind::image},
    {.name = ".tiff", .kind = FileKind::image},
    {.name = ".bmp", .kind = FileKind::image},
    {.name = ".npy", .kind = FileKind::npy},
    {.name = ".npz", .kind = FileKind::npz, .loose = true},
    {.name = ".h5", .kind = FileKind::hdf5},
    {.name = ".hdf5", .kind = FileKind::hdf5},
    {.name = ".pt", .kind = FileKind::torch, .loose = true},
    {.name = ".pth", .kind = FileKind::torch, .loose = true},
    {.name = ".ply", .kind = FileKind::ply},
    {.name = ".xyz", .kind = FileKind::table},
    {.name = ".csv", .kind = FileKind::table},
    {.name = ".tsv", .kind = FileKind::table, .loose = true},
    {.name = ".txt", .kind = FileKind::table, .loose = true},
});

const Extension* extension_of(const fs::path& path) {
  const auto* found = std::ranges::find_if(kExtensions, [&](const Extension& extension) {
    return strcasecmp(path.extension().c_str(), extension.name) == 0;
  });
  return found == kExtensions.end() ? nullptr : found;
}

bool is_loose(const fs::path& path) {
  const Extension* extension = extension_of(path);
  return extension != nullptr && extension->loose;
}

bool is_cloud(FileKind kind) { return kind == FileKind::table || kind == FileKind::ply; }

void add_note(Points& points, const std::string& note) {
  if (!note.empty()) points.note += (points.note.empty() ? "" : "; ") + note;
}

Points from_image(const fs::path& path, const PointFormat& format) {
  const Shape& shape = format.shape;
  if (format.latent)
    refuse(path,
           "is an image, but the model works on its autoencoder's codes; give those, of shape {}",
           shape);
  if (shape.size() != 3 || (shape[0] != 1 && shape[0] != 3))
    refuse(path, "is an image, but the model takes arrays of shape {}", shape);
  const Picture picture = read_picture(path, Decode::pixels);
  Points points{
      .x = (2 * picture.fitted(shape[0], shape[1], shape[2]) - 1).to(at::kFloat).unsqueeze(0)};
  if (picture.height() != shape[1] || picture.width() != shape[2]) {
    const bool cropped = picture.height() * shape[2] != picture.width() * shape[1];
    points.note = fmt::format("{}resized from {}×{} to {}×{} pixels",
                              cropped ? "cropped about the centre and " : "", picture.width(),
                              picture.height(), shape[2], shape[1]);
  }
  for (const std::string& remark : picture.remarks()) add_note(points, remark);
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

/// Images with their channels last, as most libraries keep them.
bool has_channels_last(at::IntArrayRef given, const Shape& shape) {
  return shape.size() == 3 && (given.size() == 3 || given.size() == 4) &&
         given.slice(given.size() - 3) == Shape{shape[1], shape[2], shape[0]} &&
         as_points(given, shape).empty();
}

ArrayFile array_file(const fs::path& path, const PointFormat& format) {
  static const std::map<FileKind, ArrayFormat> formats{{FileKind::hdf5, ArrayFormat::hdf5},
                                                       {FileKind::npz, ArrayFormat::npz},
                                                       {FileKind::torch, ArrayFormat::torch}};
  return {path, formats.at(kind_of(path)), format.dataset, [&](const Shape& given) {
            if (format.shape.empty()) return given.size() > 1;
            return !as_points(given, format.shape).empty() ||
                   has_channels_last(given, format.shape);
          }};
}

Points from_array(const fs::path& path, Tensor array, const PointFormat& format) {
  const Shape& shape = format.shape;
  if (has_channels_last(array.sizes(), shape)) array = array.movedim(-1, -3);
  const Shape fitted = as_points(array.sizes(), shape);
  if (fitted.empty()) {
    refuse(path, "has shape {}, but the model takes points of shape {} along the first axis",
           array.sizes().vec(), shape);
  }
  const bool pixels = array.scalar_type() == at::kByte && shape.size() == 3 && !format.latent;
  Points points{.x = array.to(at::kFloat, false, false, at::MemoryFormat::Contiguous)
                         .reshape(fitted)
                         .contiguous()};
  const auto low = points.x.min().item<double>();
  const auto high = points.x.max().item<double>();
  if (!std::isfinite(low) || !std::isfinite(high)) {
    const auto first = points.x.flatten(1).isfinite().all(1).to(at::kByte).argmin().item<int64_t>();
    refuse(path, "holds NaN or infinite values{}",
           points.x.size(0) > 1 ? fmt::format(", first in point [{}]", first) : "");
  }
  if (shape.size() != 3) return points;
  if (pixels) {
    // Rounded once, so that it has the values of the same image in a PNG.
    points.x.sub_(127.5).div_(127.5);
    if (high > 0 && high <= kFaintestPixels)
      points.note = fmt::format(
          "read as pixels from 0 to 255, and so is dark: its largest value is {:g}", high);
    return points;
  }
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

Points from_table(const fs::path& path, const PointFormat& format) {
  const Table table = read_table(path);
  const Columns columns =
      format.columns.empty()
          ? columns_of_width(table, {format.shape.back(), c10::multiply_integers(format.shape)})
          : named_columns(table, format.columns);
  const Tensor values = values_of(table, columns);
  const std::string others = format.columns.empty() ? other_columns(table, columns) : "";
  if (as_points(values.sizes(), format.shape).empty()) {
    refuse(
        path,
        "has shape {}{}, but the model takes points of shape {}; set `columns` to choose among {}",
        values.sizes().vec(), others.empty() ? "" : " without its " + others, format.shape,
        other_columns(table, {}));
  }
  Points points = from_array(path, values, format);
  add_note(points, table.note);
  if (!others.empty()) add_note(points, "read without its " + others);
  return points;
}

void add_shapes(const Shape& whole, std::vector<Shape>& shapes) {
  if (whole.size() > 1) shapes.emplace_back(whole.begin() + 1, whole.end());
  shapes.push_back(whole);
  // Grey images may lack their channel axis, and any may have it last.
  const auto from_end = whole.rbegin();
  if (whole.size() == 2 || whole.size() == 3) shapes.push_back({1, from_end[1], from_end[0]});
  if (whole.size() >= 3 && whole.back() <= 4)
    shapes.push_back({from_end[0], from_end[2], from_end[1]});
}

}  // namespace

std::vector<std::string> point_extensions() {
  const auto names = std::views::transform(kExtensions, &Extension::name);
  return {names.begin(), names.end()};
}

int strayness(const fs::path& path) {
  if (is_loose(path)) return 2;
  const Extension* extension = extension_of(path);
  return extension != nullptr && is_cloud(extension->kind) ? 1 : 0;
}

bool is_stray(const fs::path& path, const PointFormat& format) try {
  const FileKind kind = kind_of(path);
  if (format.shape.size() == 3 && is_cloud(kind)) return true;
  if (!is_loose(path)) return false;
  return kind == FileKind::table
             ? !is_mostly_numbers(path, static_cast<size_t>(format.shape.back()))
             : array_file(path, format).is_unrelated();
} catch (const OtherPickle&) {
  return true;
} catch (const std::invalid_argument&) {
  return false;
}

std::vector<fs::path> linked_files(const fs::path& path) try {
  return kind_of(path) == FileKind::hdf5 ? hdf5_linked_files(path) : std::vector<fs::path>();
} catch (const std::invalid_argument&) {
  return {};
}

FileKind kind_of(const fs::path& path) {
  if (const Extension* extension = extension_of(path)) return extension->kind;
  refuse(path, "is of a kind that dgprobe does not read; it reads {}",
         fmt::join(point_extensions(), ", "));
}

Tensor read_array(const fs::path& path, const PointFormat& format) {
  if (kind_of(path) == FileKind::npy) {
    BinaryFile file(path);
    return npy_values(file);
  }
  if (kind_of(path) == FileKind::ply)
    return read_ply(path, !format.shape.empty() && format.shape.back() == 6);
  return array_file(path, format)
      .read(format.shape.empty() ? "points" : fmt::format("points of shape {}", format.shape));
}

Points read_points(const fs::path& path, const PointFormat& format) {
  if (kind_of(path) == FileKind::image) return from_image(path, format);
  if (kind_of(path) == FileKind::table) return from_table(path, format);
  return from_array(path, read_array(path, format), format);
}

std::vector<Shape> possible_shapes(const fs::path& path, const std::string& dataset,
                                   const std::vector<std::string>& columns) {
  if (kind_of(path) == FileKind::image) {
    const Picture picture = read_picture(path, Decode::pixels);
    const Shape grey{1, picture.height(), picture.width()};
    const Shape colour{3, picture.height(), picture.width()};
    return picture.is_grey() ? std::vector{grey, colour} : std::vector{colour, grey};
  }
  std::vector<Shape> shapes;
  if (kind_of(path) == FileKind::table) {
    const Table table = read_table(path);
    if (columns.empty() && is_loose(path) && !is_mostly_numbers(path, 1))
      refuse(path, "holds prose or labels, which give no shape of a point");
    const std::vector<Columns> likely = columns.empty()
                                            ? likely_columns(table)
                                            : std::vector<Columns>{named_columns(table, columns)};
    const int64_t rows = values_of(table, likely.front()).size(0);
    for (const Columns& chosen : likely) add_shapes({rows, std::ssize(chosen)}, shapes);
    return shapes;
  }
  const Shape whole = read_array(path, {.shape = {}, .dataset = dataset}).sizes().vec();
  if (whole.empty()) refuse(path, "holds a single number");
  add_shapes(whole, shapes);
  return shapes;
}

}  // namespace dgprobe
