#include "pipeline/core/lock.hpp"

#include <fcntl.h>

#include <cerrno>

namespace dgprobe::pipeline {
namespace {

Lock take(const fs::path& file, int64_t byte, Access access, int command) {
  Lock lock = std::make_unique<Descriptor>(file, O_RDWR | O_CREAT);
  struct flock range{};
  range.l_type = access == Access::shared ? F_RDLCK : F_WRLCK;
  range.l_start = byte;
  range.l_len = 1;
  while (fcntl(lock->get(), command, &range) != 0) {
    if (errno == EAGAIN || errno == EACCES) return nullptr;
    if (errno != EINTR)
      throw_errno("the store needs a file system with locks, and cannot lock " + file.string());
  }
  return lock;
}

}  // namespace

Lock try_lock(const fs::path& file, int64_t byte, Access access) {
  return take(file, byte, access, F_OFD_SETLK);
}

Lock wait_for_lock(const fs::path& file, int64_t byte, Access access) {
  return take(file, byte, access, F_OFD_SETLKW);
}

}  // namespace dgprobe::pipeline
