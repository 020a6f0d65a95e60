#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dgprobe::pipeline {

namespace fs = std::filesystem;

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd) : fd_(fd) {}
  /// Opens `path` with the flags of open(2), or throws.
  Descriptor(const fs::path& path, int flags);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_;
};

/// A new folder inside `parent` that is deleted, with its content, at the end of the scope.
class ScratchFolder {
 public:
  explicit ScratchFolder(const fs::path& parent);
  /// Exactly this folder, emptied of whatever it held.
  static ScratchFolder at(const fs::path& path);
  ScratchFolder(ScratchFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  ScratchFolder& operator=(ScratchFolder&&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  struct Exact {};
  ScratchFolder(Exact /*tag*/, fs::path path) : path_(std::move(path)) {}

  fs::path path_;
};

/// Throws the error in `errno`, as "`what`: reason".
[[noreturn]] void throw_errno(const std::string& what);

std::string read_file(const fs::path& path);
std::optional<std::string> read_if_present(const std::string& path);
/// `name` is for the error.
std::string read_all(const Descriptor& file, const std::string& name);
void write_file(const fs::path& path, std::string_view bytes);
void append_to_file(const fs::path& path, std::string_view bytes);

/// Waits until the file is on its disk.
void flush(const fs::path& path);

/// Flushes `from` to disk and renames it to `to`, so that readers see all of it or nothing.
void move_into_place(const fs::path& from, const fs::path& to);
void write_atomically(const fs::path& path, std::string_view bytes);
void copy_atomically(const fs::path& from, const fs::path& to);

/// Any text as one component of a file or HDF5 path: `%`, `/` and a leading dot are
/// percent-encoded.
std::string path_component(std::string_view text);

}  // namespace dgprobe::pipeline
