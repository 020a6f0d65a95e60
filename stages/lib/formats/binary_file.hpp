#pragma once

#include <filesystem>
#include <istream>
#include <memory>
#include <string>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// Reads parts of a file that may be damaged. Sizes are checked against the file's before anything
/// is allocated, and each error names the file.
class BinaryFile {
 public:
  explicit BinaryFile(std::filesystem::path path);
  /// A member of the archive at `path`.
  BinaryFile(std::filesystem::path path, std::string bytes);

  [[nodiscard]] uint64_t size() const { return size_; }
  std::string text(uint64_t offset, uint64_t length);
  /// An unsigned little-endian integer of up to eight bytes.
  uint64_t integer(uint64_t offset, uint64_t length);
  /// All of it, for a decoder that takes no less. There is a limit of 1 GiB.
  std::string whole();
  Tensor tensor(uint64_t offset, at::IntArrayRef shape, at::ScalarType type);

  void refuse_lfs_pointer();
  [[noreturn]] void refuse(const std::string& reason) const;

 private:
  void check_range(uint64_t offset, uint64_t length) const;
  void read(uint64_t offset, void* into, uint64_t length);

  std::filesystem::path path_;
  uint64_t size_ = 0;
  std::unique_ptr<std::istream> stream_;
};

}  // namespace dgprobe
