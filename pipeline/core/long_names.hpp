#pragma once

#include <climits>

#include "pipeline/core/digest.hpp"

namespace dgprobe::pipeline {

/// The path, with each component that a file system would refuse cut short. Such a one keeps its
/// extension, and gains a hash of the whole so that it stays distinct.
inline fs::path with_short_names(const fs::path& path) {
  constexpr size_t kKept = 200;
  constexpr size_t kLongestExtension = 16;
  fs::path result;
  for (const fs::path& component : path) {
    std::string name = component;
    if (name.size() > NAME_MAX) {
      size_t end = kKept;
      while (end > 0 && (static_cast<unsigned char>(name[end]) & 0xC0U) == 0x80U) --end;  // UTF-8
      const std::string extension = component.extension();
      name.replace(end, name.size(), "~" + digest_of(name).substr(0, 16));
      if (extension.size() <= kLongestExtension) name += extension;
    }
    result /= name;
  }
  return result;
}

}  // namespace dgprobe::pipeline
