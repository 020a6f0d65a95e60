#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "stages/lib/numerics/tensor.hpp"

namespace caffe2::serialize {
class PyTorchStreamReader;
}

namespace dgprobe {

/// The zip file that torch.save and torch.export.save write. It throws c10::Error if it is damaged.
class TorchArchive {
 public:
  /// Refuses one from a big-endian machine.
  TorchArchive(const std::filesystem::path& path, uint64_t size);

  /// Without the one folder that holds them all.
  [[nodiscard]] std::vector<std::string> names() const;
  /// Its bytes. PyTorch does not compress, so the records together are no larger than the file.
  const Tensor& record(const std::string& name);

 private:
  std::shared_ptr<caffe2::serialize::PyTorchStreamReader> reader_;
  std::map<std::string, Tensor> records_;
  uint64_t bytes_left_;
};

inline std::string_view as_text(const Tensor& bytes) {
  return {static_cast<const char*>(bytes.const_data_ptr()), bytes.nbytes()};
}

/// Whether the view lies within a storage of `size` values.
bool lies_within(int64_t size, at::IntArrayRef shape, at::IntArrayRef strides, int64_t offset);

}  // namespace dgprobe
