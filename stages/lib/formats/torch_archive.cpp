#include "stages/lib/formats/torch_archive.hpp"

#include <caffe2/serialize/inline_container.h>

#include <stdexcept>

namespace dgprobe {

TorchArchive::TorchArchive(const std::filesystem::path& path, uint64_t size)
    : reader_(std::make_shared<caffe2::serialize::PyTorchStreamReader>(path.string())),
      bytes_left_(size) {
  if (reader_->hasRecord("byteorder") && as_text(record("byteorder")) == "big")
    throw std::invalid_argument("was saved on a big-endian machine");
}

std::vector<std::string> TorchArchive::names() const { return reader_->getAllRecords(); }

const Tensor& TorchArchive::record(const std::string& name) {
  Tensor& bytes = records_[name];
  if (bytes.defined()) return bytes;
  const size_t size = reader_->getRecordSize(name);
  if (size > bytes_left_) throw std::invalid_argument("is damaged, or has been compressed");
  bytes_left_ -= size;
  bytes = at::empty(static_cast<int64_t>(size), at::kByte);
  if (size > 0) reader_->getRecord(name, bytes.data_ptr(), size);
  return bytes;
}

bool lies_within(int64_t size, at::IntArrayRef shape, at::IntArrayRef strides, int64_t offset) {
  if (shape.size() != strides.size() || offset < 0) return false;
  // In double precision, which cannot overflow.
  auto last = static_cast<double>(offset);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < 1 || strides[axis] < 0) return false;
    last += static_cast<double>(shape[axis] - 1) * static_cast<double>(strides[axis]);
  }
  return last < static_cast<double>(size);
}

}  // namespace dgprobe
