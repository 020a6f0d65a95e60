#include "stages/lib/formats/npz.hpp"

#include <zip.h>

#include <memory>

#include "stages/lib/formats/npy.hpp"

namespace dgprobe {
namespace {

namespace fs = std::filesystem;
using Zip = std::unique_ptr<zip_t, decltype(&zip_discard)>;

constexpr std::string_view kSuffix = ".npy";
/// A long double.
constexpr uint64_t kWidestValue = 16;

Zip open_zip(const fs::path& path) {
  Zip zip(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!zip) refuse(path, "is cut short or damaged, or is not an .npz file");
  return zip;
}

/// Up to `most` bytes of an array's .npy file.
BinaryFile member(const fs::path& path, const Zip& zip, const std::string& name, uint64_t most) {
  const std::string entry = name + std::string(kSuffix);
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen(zip.get(), entry.c_str(), 0), zip_fclose);
  zip_stat_t about{};
  if (!file || zip_stat(zip.get(), entry.c_str(), 0, &about) != 0)
    refuse(path, "has '{}' damaged: {}", name, zip_strerror(zip.get()));
  std::string bytes(std::min(about.size, most), '\0');
  // The library checks the sum when it is asked for a byte past the end.
  char next = 0;
  if (zip_fread(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes) ||
      zip_fread(file.get(), &next, 1) < 0)
    refuse(path, "has '{}' damaged: {}", name, zip_file_strerror(file.get()));
  return {path, std::move(bytes)};
}

}  // namespace

ArrayShapes npz_arrays(const fs::path& path) {
  const Zip zip = open_zip(path);
  ArrayShapes arrays;
  for (zip_int64_t i = 0; i < zip_get_num_entries(zip.get(), 0); ++i) {
    const char* entry = zip_get_name(zip.get(), static_cast<zip_uint64_t>(i), 0);
    std::string name = entry != nullptr ? entry : "";
    if (!name.ends_with(kSuffix)) continue;
    name.resize(name.size() - kSuffix.size());
    BinaryFile start = member(path, zip, name, kNpyStart);
    try {
      arrays.emplace(name, npy_shape(start));
    } catch (const std::invalid_argument&) {
      continue;  // such as the names of the classes
    }
  }
  return arrays;
}

Tensor read_npz(const fs::path& path, const std::string& name) {
  const Zip zip = open_zip(path);
  BinaryFile start = member(path, zip, name, kNpyStart);
  const std::vector<int64_t> shape = npy_shape(start);
  check_array_size(path, name, shape);
  const auto values = static_cast<uint64_t>(c10::multiply_integers(shape));
  BinaryFile file = member(path, zip, name, kNpyStart + (kWidestValue * values));
  return npy_values(file);
}

}  // namespace dgprobe
