#include "pipeline/core/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <system_error>

namespace dgprobe::pipeline {
namespace {

void write_with(int mode, const fs::path& path, std::string_view bytes) {
  const Descriptor file(path, O_WRONLY | O_CREAT | mode);
  while (!bytes.empty()) {
    const ssize_t size = write(file.get(), bytes.data(), bytes.size());
    if (size < 0) throw_errno("cannot write " + path.string());
    bytes.remove_prefix(static_cast<size_t>(size));
  }
}

/// Creates and locks the file. Whoever had it before may have renamed it, and then it is made anew.
/// Without locks it goes on all the same, as only writers of one file at one moment need them.
std::unique_ptr<Descriptor> wait_for_turn(const fs::path& path) {
  while (true) {
    auto file = std::make_unique<Descriptor>(path, O_WRONLY | O_CREAT);
    struct stat held{};
    struct stat named{};
    if (flock(file->get(), LOCK_EX) != 0) return file;
    if (fstat(file->get(), &held) == 0 && stat(path.c_str(), &named) == 0 &&
        held.st_ino == named.st_ino)
      return file;
  }
}

/// Has `fill` write a hidden file beside `path`, and then renames it to `path`.
template <class Fill>
void replace(const fs::path& path, const Fill& fill) {
  const fs::path folder = fs::absolute(path).parent_path();
  fs::create_directories(folder);
  // One name for each target, so that a writer that was killed leaves nothing after the next.
  const fs::path aside =
      folder / fmt::format(".dgprobe-{:x}.part", std::hash<std::string>()(path.filename()));
  const std::unique_ptr<Descriptor> turn = wait_for_turn(aside);
  try {
    fill(aside);
    fs::rename(aside, path);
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

ScratchFolder ScratchFolder::at(const fs::path& path) {
  if (!fs::create_directory(path)) {
    fs::remove_all(path);
    fs::create_directory(path);
  }
  return {Exact{}, path};
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

std::string read_all(const Descriptor& file, const std::string& name) {
  std::string bytes;
  std::array<char, 1 << 16> block;  // NOLINT(*-member-init)
  while (const ssize_t size = read(file.get(), block.data(), block.size())) {
    if (size < 0) throw_errno("cannot read " + name);
    bytes.append(block.data(), static_cast<size_t>(size));
  }
  return bytes;
}

std::string read_file(const fs::path& path) { return read_all(Descriptor(path, O_RDONLY), path); }

std::optional<std::string> read_if_present(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0 && errno == ENOENT) return std::nullopt;
  if (file.get() < 0) throw_errno("cannot read " + path);
  return read_all(file, path);
}

void write_file(const fs::path& path, std::string_view bytes) { write_with(O_TRUNC, path, bytes); }

void append_to_file(const fs::path& path, std::string_view bytes) {
  write_with(O_APPEND, path, bytes);
}

void flush(const fs::path& path) {
  if (fdatasync(Descriptor(path, O_RDONLY).get()) != 0)
    throw_errno("cannot write " + path.string());
}

void move_into_place(const fs::path& from, const fs::path& to) {
  flush(from);
  fs::rename(from, to);
}

void write_atomically(const fs::path& path, std::string_view bytes) {
  replace(path, [&](const fs::path& aside) {
    write_file(aside, bytes);
    flush(aside);
  });
}

void copy_atomically(const fs::path& from, const fs::path& to) {
  replace(to, [&](const fs::path& aside) {
    fs::copy_file(from, aside, fs::copy_options::overwrite_existing);
  });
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
