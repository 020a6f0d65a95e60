#include "stages/lib/formats/points.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "stages/lib/formats/npy.hpp"
#include "stages/lib/formats/png.hpp"

namespace dgprobe {
namespace {

namespace fs = std::filesystem;
using Shape = std::vector<int64_t>;

/// Noised images pass ±1, but then they have negative values too.
constexpr double kPlainlyPixels = 10;

template <class... Arguments>
[[noreturn]] void refuse(const fs::path& path, fmt::format_string<Arguments...> reason,
                         Arguments&&... arguments) {
  throw std::invalid_argument(path.string() + " " +
                              fmt::format(reason, std::forward<Arguments>(arguments)...));
}

Tensor from_image(const fs::path& path, const Shape& shape) {
  if (shape.size() != 3 || (shape[0] != 1 && shape[0] != 3)) {
    refuse(path, "is an image, but the model takes arrays of shape {}", shape);
  }
  Tensor image = read_png(path);
  if (image.size(1) != shape[1] || image.size(2) != shape[2]) {
    refuse(path, "is {}×{} pixels, but the model takes {}×{}; resize it", image.size(2),
           image.size(1), shape[2], shape[1]);
  }
  // ITU-R BT.601 luma, in a form that leaves grey exactly as it is.
  if (shape[0] == 1)
    image = (image[1] + 0.299 * (image[0] - image[1]) + 0.114 * (image[2] - image[1])).unsqueeze(0);
  return (2 * image - 1).to(at::kFloat).unsqueeze(0);
}

Shape without_ones(at::IntArrayRef shape) {
  Shape kept = shape.vec();
  std::erase(kept, 1);
  return kept;
}

/// An array holds one point or several. Axes of size 1 may be missing, and points may be flat.
Tensor as_points(const fs::path& path, const Tensor& array, Shape shape) {
  if (shape[0] == -1 && array.dim() >= 2) shape[0] = array.size(-2);
  const Shape given = array.sizes().vec();
  const at::IntArrayRef after_first = array.sizes().slice(std::min<size_t>(1, given.size()));
  for (const at::IntArrayRef point : {array.sizes(), after_first}) {
    if (without_ones(point) == without_ones(shape) ||
        without_ones(point) == Shape{c10::multiply_integers(shape)}) {
      shape.insert(shape.begin(), -1);
      return array.reshape(shape);
    }
  }
  const bool channels_last =
      shape.size() == 3 && given.size() >= 3 &&
      Shape(given.end() - 3, given.end()) == Shape{shape[1], shape[2], shape[0]};
  refuse(path, "has shape {}, but the model takes points of shape {} along the first axis{}", given,
         shape, channels_last ? "; move the channels before the height and width" : "");
}

Tensor from_array(const fs::path& path, const Shape& shape) {
  Tensor points = as_points(path, read_npy(path), shape);
  if (!points.isfinite().all().item<bool>()) refuse(path, "holds NaN or infinite values");
  const auto low = points.min().item<double>();
  const auto high = points.max().item<double>();
  if (shape.size() == 3 && low >= 0 && high > kPlainlyPixels) {
    refuse(path,
           "runs from {:g} to {:g}, like 0-255 pixels; the model's units are -1 to 1, so save x / "
           "127.5 - 1",
           low, high);
  }
  return points;
}

bool is_image(const fs::path& path) {
  std::string extension = path.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (extension != ".png" && extension != ".npy") refuse(path, "is neither a .png nor a .npy file");
  return extension == ".png";
}

}  // namespace

Tensor read_points(const fs::path& path, const Shape& shape) {
  return is_image(path) ? from_image(path, shape) : from_array(path, shape);
}

std::vector<Shape> possible_shapes(const fs::path& path) {
  if (is_image(path)) {
    const Tensor image = read_png(path);
    const Shape grey{1, image.size(1), image.size(2)};
    const Shape colour = image.sizes().vec();
    return image.equal(image[0].expand_as(image)) ? std::vector{grey, colour}
                                                  : std::vector{colour, grey};
  }
  const Shape whole = read_npy(path).sizes().vec();
  if (whole.empty()) refuse(path, "holds a single number");
  if (whole.size() == 1) return {whole};
  std::vector<Shape> shapes{Shape(whole.begin() + 1, whole.end()), whole};
  // Grey images may lack their channel axis.
  if (whole.size() <= 3) shapes.push_back({1, whole[whole.size() - 2], whole.back()});
  return shapes;
}

}  // namespace dgprobe
