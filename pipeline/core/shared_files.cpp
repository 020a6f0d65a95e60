#include "pipeline/core/shared_files.hpp"

#include <fcntl.h>

#include <thread>

namespace dgprobe::pipeline {

bool is_visible(const fs::path& file) {
  std::error_code absent;
  if (fs::exists(file, absent)) return true;
  // Opening a folder revalidates it, and drops the names that were remembered as missing.
  const fs::path folder = file.parent_path();
  if (folder.has_relative_path() && !is_visible(folder)) return false;
  const Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return fs::exists(file, absent);
}

bool wait_until_visible(const fs::path& file) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestLag;
  while (!is_visible(file)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  return true;
}

}  // namespace dgprobe::pipeline
