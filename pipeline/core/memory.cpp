#include "pipeline/core/memory.hpp"

#include <malloc.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace dgprobe::pipeline {
namespace {

/// From a file with lines such as "VmHWM:  1234 kB".
int64_t read_size(const fs::path& path, std::string_view field) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(field)) return 1024 * std::stoll(line.substr(field.size()));
  }
  return 0;
}

}  // namespace

int64_t memory_limit(const fs::path& root) {
  int64_t limit = read_size(root / "proc/meminfo", "MemTotal:");
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is "number:controllers:/path". Version 2 names no controllers.
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find("memory") > line.find(":/")) continue;
    for (fs::path group = line.substr(line.find(":/") + 2);; group = group.parent_path()) {
      std::ifstream file(unified ? root / "sys/fs/cgroup" / group / "memory.max"
                                 : root / "sys/fs/cgroup/memory" / group / "memory.limit_in_bytes");
      if (int64_t bytes = 0; file >> bytes) limit = std::min(limit, bytes);
      if (group.empty()) break;
    }
  }
  return limit;
}

int64_t release_memory() {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;
  return read_size("/proc/self/status", "VmRSS:");
}

int64_t peak_memory() { return read_size("/proc/self/status", "VmHWM:"); }

}  // namespace dgprobe::pipeline
