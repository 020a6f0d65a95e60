#include "pipeline/core/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>
#include <system_error>

namespace dgprobe::pipeline {
namespace {

/// Has `fill` write a hidden file beside `path`, and then renames it to `path`.
template <class Fill>
void replace(const fs::path& path, const Fill& fill) {
  const fs::path folder = fs::absolute(path).parent_path();
  fs::create_directories(folder);
  const fs::path aside = folder / fmt::format(".{}-{:x}.part", getpid(), std::random_device{}());
  try {
    fill(aside);
    move_into_place(aside, path);
  } catch (...) {
    std::error_code ignored;
    fs::remove(aside, ignored);
    throw;
  }
}

}  // namespace

Descriptor::Descriptor(const fs::path& path, int flags)
    : fd_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (fd_ < 0) throw_errno("cannot open " + path.string());
}

Descriptor::~Descriptor() { close(fd_); }

ScratchFolder::ScratchFolder(const fs::path& parent) {
  fs::create_directories(parent);
  std::string name = (parent / "XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw_errno("cannot write in " + parent.string());
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw_errno("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  if (!file) throw_errno("cannot write " + path.string());
}

void move_into_place(const fs::path& from, const fs::path& to) {
  if (fdatasync(Descriptor(from, O_RDONLY).get()) != 0) throw_errno("cannot write " + to.string());
  fs::rename(from, to);
}

void write_atomically(const fs::path& path, std::string_view bytes) {
  replace(path, [&](const fs::path& aside) { write_file(aside, bytes); });
}

void copy_atomically(const fs::path& from, const fs::path& to) {
  replace(to, [&](const fs::path& aside) { fs::copy_file(from, aside); });
}

std::string path_component(std::string_view text) {
  std::string component;
  for (const char c : text) {
    if (c == '%' || c == '/' || (c == '.' && component.empty())) {
      component += fmt::format("%{:02X}", static_cast<int>(c));
    } else {
      component += c;
    }
  }
  return component;
}

}  // namespace dgprobe::pipeline
