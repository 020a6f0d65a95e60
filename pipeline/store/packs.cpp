#include "pipeline/store/packs.hpp"

#include <fmt/format.h>

namespace dgprobe::pipeline {
namespace {

/// Between these sizes, the items' own bytes say where a pack ends. A table that has gained rows
/// then shares all its other packs with the one before.
constexpr size_t kLeast = 1 << 20;
constexpr size_t kUsual = 2 << 20;
constexpr size_t kMost = 16 << 20;

}  // namespace

Extent Packs::add(std::string_view item) {
  const bool starts_pack =
      bytes_.size() >= kLeast && std::hash<std::string_view>()(item) % kUsual < item.size();
  if (starts_pack || bytes_.size() >= kMost) close();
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
