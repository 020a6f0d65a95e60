#include "stages/lib/formats/safetensors.hpp"

#include <fmt/format.h>

#include <bit>
#include <nlohmann/json.hpp>

#include "stages/lib/formats/binary_file.hpp"

namespace dgprobe {
namespace {

constexpr uint64_t kLengthBytes = 8;
/// The format's own limit.
constexpr uint64_t kLargestHeader = 100'000'000;

}  // namespace

std::map<std::string, Tensor> read_safetensors(const std::filesystem::path& path,
                                               bool with_integers) {
  static const std::map<std::string, at::ScalarType> types{
      {"F64", at::kDouble}, {"F32", at::kFloat}, {"F16", at::kHalf}, {"BF16", at::kBFloat16},
      {"I64", at::kLong},   {"I32", at::kInt},   {"U8", at::kByte},  {"BOOL", at::kByte}};
  BinaryFile file(path);
  file.refuse_lfs_pointer();
  const uint64_t header_length = file.integer(0, kLengthBytes);
  if (header_length > kLargestHeader) file.refuse("is not a safetensors file");
  const uint64_t data = kLengthBytes + header_length;

  std::map<std::string, Tensor> tensors;
  uint64_t bytes_read = 0;
  try {
    const auto header = nlohmann::json::parse(file.text(kLengthBytes, header_length));
    for (const auto& [name, entry] : header.items()) {
      if (name == "__metadata__") continue;
      const std::string type = entry.at("dtype");
      if (!types.contains(type) || !(with_integers || at::isFloatingType(types.at(type)))) {
        file.refuse(
            fmt::format("has '{}' of type {}, which is not a floating-point type", name, type));
      }
      const std::array<uint64_t, 2> range = entry.at("data_offsets");
      if (range[0] > file.size()) file.refuse("is cut short or damaged");
      const Tensor tensor = file.tensor(
          data + range[0], entry.at("shape").get<std::vector<int64_t>>(), types.at(type));
      bytes_read += tensor.nbytes();
      if (range[1] - range[0] != tensor.nbytes() || bytes_read > file.size() - data) {
        file.refuse(fmt::format("has the wrong offsets for '{}'", name));
      }
      tensors[name] = tensor.to(at::kFloat);
    }
  } catch (const nlohmann::json::exception& error) {
    file.refuse(fmt::format("has a damaged header: {}", error.what()));
  }
  return tensors;
}

std::string to_safetensors(const std::map<std::string, Tensor>& tensors) {
  nlohmann::json entries = nlohmann::json::object();
  std::string data;
  for (const auto& [name, tensor] : tensors) {
    const Tensor values = tensor.to(at::kCPU, at::kFloat).contiguous();
    entries[name] = {{"dtype", "F32"},
                     {"shape", values.sizes().vec()},
                     {"data_offsets", {data.size(), data.size() + values.nbytes()}}};
    data.append(static_cast<const char*>(values.const_data_ptr()), values.nbytes());
  }
  const std::string header = entries.dump();
  const auto length = std::bit_cast<std::array<char, kLengthBytes>>(header.size());
  return std::string(std::from_range, length) + header + data;
}

}  // namespace dgprobe
