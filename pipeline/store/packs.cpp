#include "pipeline/store/packs.hpp"

#include <fmt/format.h>

namespace dgprobe::pipeline {
namespace {

/// A table that has gained rows then shares all but its last pack with the one before.
constexpr size_t kFull = 16 << 20;

}  // namespace

Extent Packs::add(std::string_view item) {
  if (bytes_.size() >= kFull) close();
  if (bytes_.empty()) path_ = folder_ / fmt::format("pack{}", files_++);
  const int64_t offset = std::ssize(bytes_);
  bytes_ += item;
  return {.path = path_, .offset = offset, .size = std::ssize(item)};
}

void Packs::close() {
  if (!bytes_.empty()) write_file(path_, bytes_);
  bytes_.clear();
}

}  // namespace dgprobe::pipeline
