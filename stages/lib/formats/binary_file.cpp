#include "stages/lib/formats/binary_file.hpp"

#include <fstream>
#include <sstream>
#include <stdexcept>

namespace dgprobe {

BinaryFile::BinaryFile(std::filesystem::path path)
    : path_(std::move(path)), stream_(std::make_unique<std::ifstream>(path_, std::ios::binary)) {
  if (!*stream_) refuse("cannot be opened");
  size_ = std::filesystem::file_size(path_);
}

BinaryFile::BinaryFile(std::filesystem::path path, std::string bytes)
    : path_(std::move(path)),
      size_(bytes.size()),
      stream_(std::make_unique<std::istringstream>(std::move(bytes))) {}

void BinaryFile::refuse(const std::string& reason) const {
  throw std::invalid_argument(path_.string() + " " + reason);
}

void BinaryFile::refuse_lfs_pointer() {
  if (text(0, 8) == "version ") refuse("is a Git LFS pointer, not the weights; run `git lfs pull`");
}

void BinaryFile::check_range(uint64_t offset, uint64_t length) const {
  if (offset > size_ || length > size_ - offset) refuse("is cut short or damaged");
}

void BinaryFile::read(uint64_t offset, void* into, uint64_t length) {
  stream_->seekg(static_cast<std::streamoff>(offset));
  if (!stream_->read(static_cast<char*>(into), static_cast<std::streamsize>(length)))
    refuse("cannot be read");
}

std::string BinaryFile::text(uint64_t offset, uint64_t length) {
  check_range(offset, length);
  std::string bytes(length, '\0');
  read(offset, bytes.data(), length);
  return bytes;
}

std::string BinaryFile::whole() {
  constexpr uint64_t kLargest = 1 << 30;
  if (size_ > kLargest) refuse("is larger than 1 GiB; save its values as .npy");
  return text(0, size_);
}

uint64_t BinaryFile::integer(uint64_t offset, uint64_t length) {
  check_range(offset, length);
  uint64_t value = 0;
  read(offset, &value, length);
  return value;
}

Tensor BinaryFile::tensor(uint64_t offset, at::IntArrayRef shape, at::ScalarType type) {
  uint64_t bytes = c10::elementSize(type);
  for (const int64_t extent : shape) {
    if (extent == 0) refuse("holds an empty array");
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes))
      refuse("has an impossible shape");
  }
  check_range(offset, bytes);
  Tensor values = at::empty(shape, type);
  read(offset, values.data_ptr(), bytes);
  return values;
}

}  // namespace dgprobe
