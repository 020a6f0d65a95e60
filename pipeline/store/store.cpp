#include "pipeline/store/store.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/core/error.hpp"
#include "pipeline/core/long_names.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr std::string_view kFormat = "dgprobe store 1\n";

bool has_visible_files(const fs::path& folder) {
  return std::ranges::any_of(fs::directory_iterator(folder), [](const fs::path& entry) {
    return !entry.filename().string().starts_with('.');
  });
}

std::string with_digest(const std::string& lines) {
  return fmt::format("{}\"{}\"\n", lines, digest_of(lines));
}

/// Byte 0 is that of the contents.
int64_t byte_of(const Digest& name) { return 1 + std::stoll(name.substr(0, 15), nullptr, 16); }

/// It replaces what is there, which mends a damaged copy.
void place(const fs::path& from, const fs::path& to, bool durable) {
  if (durable) flush(from);
  std::error_code missing_folder;
  fs::rename(from, to, missing_folder);
  if (!missing_folder) return;
  fs::create_directories(to.parent_path());
  fs::rename(from, to);
}

}  // namespace

bool Store::is_at(const fs::path& folder) {
  std::error_code unreadable;
  return fs::file_size(folder / "format", unreadable) == kFormat.size() &&
         read_file(folder / "format") == kFormat;
}

Store::Store(const fs::path& root) : root_(fs::absolute(root)) {
  // In this order, because another run may be creating the store, and it writes `format` first.
  const bool in_use = fs::exists(root_) && (!fs::is_directory(root_) || has_visible_files(root_));
  if (!in_use) return;
  if (!fs::is_regular_file(root_ / "format")) {
    throw InputError(fmt::format("{} is not a dgprobe store; give --store a new or empty folder",
                                 root.string()));
  }
  if (read_file(root_ / "format") != kFormat) {
    throw InputError(
        fmt::format("the store {} has a format that this dgprobe does not know", root.string()));
  }
}

void Store::create() const {
  if (!exists()) write_atomically(root_ / "format", kFormat);
  for (const char* folder : {"scratch", "checkpoints", "logs"})
    fs::create_directory(root_ / folder);
}

std::string Store::sharded(const char* folder, const Digest& name, const char* suffix) const {
  return fmt::format("{}/{}/{:.2}/{}{}", root_.native(), folder, name,
                     std::string_view(name).substr(2), suffix);
}

std::vector<StoredObject> Store::objects(const Output& output) const {
  std::vector<StoredObject> all;
  for (const std::span<const Object> run : runs_of(output.items)) {
    const Object& item = run.front();
    all.push_back(
        {.name = item.name, .digest = item.digest, .path = item_path(item), .object = item});
  }
  for (const Object& file : output.files)
    all.push_back(
        {.name = file.name, .digest = file.digest, .path = file_path(file.digest), .object = file});
  return all;
}

std::vector<StoredObject> Store::visible(const Output& output, const std::string& unnamed) const {
  const bool has_files = !output.files.empty();
  std::vector<StoredObject> all;
  for (const Object& object : has_files ? output.files : output.items) {
    const std::string name =
        has_files ? object.name
                  : path_component(object.name.empty() ? unnamed : object.name) + ".h5";
    all.push_back({.name = with_short_names(name),
                   .digest = object.digest,
                   .path = has_files ? file_path(object.digest) : item_path(object),
                   .object = object});
  }
  return all;
}

std::vector<StoredFile> Store::list(const char* folder) const {
  std::vector<StoredFile> files;
  std::error_code absent;
  for (fs::recursive_directory_iterator entry(root_ / folder, absent), end; entry != end; ++entry) {
    const fs::path& path = entry->path();
    const std::string shard = entry.depth() == 0 ? "" : path.parent_path().filename().string();
    if (entry.depth() > 0 || path.filename().native().size() != 2)
      entry.disable_recursion_pending();
    const Digest digest = shard + path.stem().string();
    const fs::path extension = path.extension();
    const bool plain =
        extension.empty() || extension == ".h5" || extension == ".log" || extension == ".part";
    if (is_digest(digest) && plain && entry->is_regular_file() && !entry->is_symlink())
      files.push_back({.digest = digest, .path = path});
  }
  return files;
}

std::optional<Json> Store::read_line(const Digest& key, bool second) const {
  const std::optional<std::string> text = read_if_present(record_path(key));
  if (!text) return std::nullopt;
  const size_t first_end = text->find('\n');
  const std::string lines = text->substr(0, text->find('\n', first_end + 1) + 1);
  if (*text != with_digest(lines)) return std::nullopt;
  return Json::parse(second ? std::string_view(lines).substr(first_end)
                            : std::string_view(lines).substr(0, first_end));
}

void Store::add(const Digest& key, const std::vector<std::pair<fs::path, fs::path>>& moves,
                const Json& result, const Json& provenance, bool durable) const {
  const fs::path record = scratch(key) / "record";
  fs::create_directories(scratch(key));
  write_file(record, with_digest(to_line(result) + '\n' + to_line(provenance) + '\n'));
  const Lock contents = lock_contents(Access::shared);
  for (const auto& [from, to] : moves) {
    // Most objects of a data set that has grown are there already.
    const Digest digest = to.parent_path().filename().string() + to.stem().string();
    if (!fs::is_regular_file(to) || digest_of_file(to) != digest) place(from, to, durable);
  }
  place(record, record_path(key), durable);
}

Lock Store::try_claim(const Digest& name) const {
  return try_lock(root_ / "lock", byte_of(name), Access::exclusive);
}

Lock Store::claim(const Digest& name) const {
  return wait_for_lock(root_ / "lock", byte_of(name), Access::exclusive);
}

void Store::sweep_scratch() const {
  std::error_code ignored;
  for (const fs::path& folder : fs::directory_iterator(root_ / "scratch", ignored)) {
    const Digest key = folder.filename();
    if (const Lock claimed = is_digest(key) ? try_claim(key) : nullptr)
      fs::remove_all(folder, ignored);
  }
}

}  // namespace dgprobe::pipeline
