#include "stages/lib/formats/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <regex>

namespace dgprobe {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
/// NumPy's own limit.
constexpr uint64_t kLargestHeader = 10'000;
static_assert(kMagic.size() + 6 + kLargestHeader <= kNpyStart);

/// What the first group of `pattern` matches, after `key` in the header's Python dictionary.
std::string field(const BinaryFile& file, const std::string& header, const std::string& key,
                  const std::string& pattern) {
  std::smatch match;
  if (!std::regex_search(header, match, std::regex("['\"]" + key + "['\"] *: *" + pattern))) {
    file.refuse("is not a plain array of numbers: its '" + key + "' cannot be read");
  }
  return match[1];
}

std::vector<int64_t> read_shape(const BinaryFile& file, const std::string& header) {
  const std::string text =
      field(file, header, "shape", R"(\(((?: *\d{1,15}L? *(?:, *|(?=\)))){0,32})\))");
  const std::regex number(R"(\d+)");
  std::vector<int64_t> shape;
  for (std::sregex_iterator match(text.begin(), text.end(), number), end; match != end; ++match) {
    shape.push_back(std::stoll(match->str()));
  }
  return shape;
}

struct Header {
  std::vector<int64_t> shape;
  at::ScalarType type = at::kFloat;
  bool big_endian = false;
  bool fortran = false;
  uint64_t end = 0;
};

Header read_header(BinaryFile& file) {
  // LibTorch has no long double, so one of its size holds that.
  static const std::map<std::string, at::ScalarType> types{
      {"f2", at::kHalf}, {"f4", at::kFloat},  {"f8", at::kDouble}, {"f16", at::kComplexDouble},
      {"i1", at::kChar}, {"i2", at::kShort},  {"i4", at::kInt},    {"i8", at::kLong},
      {"u1", at::kByte}, {"u2", at::kUInt16}, {"u4", at::kUInt32}, {"u8", at::kUInt64}};
  if (file.size() < kMagic.size() || file.text(0, kMagic.size()) != kMagic)
    file.refuse("is not a .npy file");
  // The version follows the magic, and decides how wide the header's length is.
  const uint64_t width = file.integer(kMagic.size(), 1) == 1 ? 2 : 4;
  const uint64_t start = kMagic.size() + 2 + width;
  const uint64_t length = file.integer(start - width, width);
  if (length > kLargestHeader) file.refuse("has a damaged header");
  const std::string header = file.text(start, length);

  const std::string type = field(file, header, "descr", R"(['"]([<>|=]\w{1,16})['"])");
  if (!types.contains(type.substr(1))) {
    file.refuse("holds values of type '" + type + "'; save it as float32");
  }
  return {.shape = read_shape(file, header),
          .type = types.at(type.substr(1)),
          .big_endian = type[0] == '>',
          .fortran = field(file, header, "fortran_order", "(True|False)") == "True",
          .end = start + length};
}

}  // namespace

std::vector<int64_t> npy_shape(BinaryFile& file) { return read_header(file).shape; }

Tensor npy_values(BinaryFile& file) {
  const Header header = read_header(file);
  std::vector<int64_t> shape = header.shape;
  if (header.fortran) std::ranges::reverse(shape);

  Tensor array = file.tensor(header.end, shape, header.type);
  if (header.big_endian) {
    const Tensor bytes = array.view({-1, 1}).view(at::kByte);
    array = bytes.flip(1).view(array.scalar_type()).view(shape);
  }
  if (array.is_complex()) {
    const auto* wide = static_cast<const long double*>(array.const_data_ptr());
    array = at::tensor(std::vector<float>(wide, wide + array.numel())).view(shape);
  }
  if (!header.fortran) return array;
  std::vector<int64_t> axes;
  for (int64_t axis = array.dim(); axis-- > 0;) axes.push_back(axis);
  return array.permute(axes).contiguous();
}

Tensor read_npy(const std::filesystem::path& path) {
  BinaryFile file(path);
  return npy_values(file).to(at::kFloat);
}

std::string npy_header(at::IntArrayRef shape) {
  constexpr size_t kAlignment = 64;
  constexpr size_t kStart = kMagic.size() + 4;
  std::string header = fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({},), }}",
                                   fmt::join(shape, ", "));
  header.append(kAlignment - 1 - ((kStart + header.size()) % kAlignment), ' ') += '\n';
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(header.size() % 256) +
         static_cast<char>(header.size() / 256) + header;
}

}  // namespace dgprobe
