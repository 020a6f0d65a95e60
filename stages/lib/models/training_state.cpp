#include "stages/lib/models/training_state.hpp"

#include <cstring>
#include <fstream>

#include "stages/lib/formats/binary_file.hpp"

namespace dgprobe {
namespace {

std::string hash_of(std::string_view bytes) {
  const size_t hash = std::hash<std::string_view>()(bytes);
  return {reinterpret_cast<const char*>(&hash), sizeof hash};
}

}  // namespace

void save_state(const std::filesystem::path& path, const std::vector<Tensor>& tensors,
                const std::vector<double>& losses) {
  std::string bytes;
  for (const Tensor& tensor : tensors) {
    const Tensor values = tensor.detach().cpu().contiguous();
    bytes.append(static_cast<const char*>(values.const_data_ptr()), values.nbytes());
  }
  bytes.append(reinterpret_cast<const char*>(losses.data()), losses.size() * sizeof(double));
  // One that cannot be written costs only the chance to resume.
  const std::filesystem::path aside = path.string() + ".part";
  if (std::ofstream(aside, std::ios::binary) << bytes << hash_of(bytes) << std::flush)
    std::filesystem::rename(aside, path);
}

std::vector<double> restore_state(const std::filesystem::path& path,
                                  const std::vector<Tensor>& tensors) {
  if (!std::filesystem::is_regular_file(path)) return {};
  BinaryFile file(path);
  size_t size = sizeof(size_t);
  for (const Tensor& tensor : tensors) size += tensor.nbytes();
  if (file.size() < size) return {};
  const std::string bytes = file.text(0, file.size() - sizeof(size_t));
  if (hash_of(bytes) != file.text(bytes.size(), sizeof(size_t))) return {};

  uint64_t offset = 0;
  for (const Tensor& tensor : tensors) {
    tensor.detach().copy_(file.tensor(offset, tensor.sizes(), tensor.scalar_type()));
    offset += tensor.nbytes();
  }
  std::vector<double> losses((bytes.size() - offset) / sizeof(double));
  std::memcpy(losses.data(), bytes.data() + offset, losses.size() * sizeof(double));
  return losses;
}

}  // namespace dgprobe
