#include "pipeline/store/store.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/core/error.hpp"

namespace dgprobe::pipeline {

// NOLINTNEXTLINE(misc-use-internal-linkage): found by argument-dependent lookup
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Object, name, digest)

namespace {

constexpr std::string_view kFormat = "dgprobe store 1\n";

bool has_visible_files(const fs::path& folder) {
  return std::ranges::any_of(fs::directory_iterator(folder), [](const fs::path& entry) {
    return !entry.filename().string().starts_with('.');
  });
}

/// Equal content replaces itself, which also mends a damaged copy.
void add_object(const fs::path& from, const fs::path& to) {
  fs::create_directories(to.parent_path());
  move_into_place(from, to);
}

std::string with_digest(const std::string& lines) {
  return fmt::format("{}\"{}\"\n", lines, digest_of(lines));
}

}  // namespace

void to_json(Json& json, const Output& output) {
  json = {{"items", output.items},
          {"files", output.files},
          {"text", output.text},
          {"usage", output.usage}};
}

void from_json(const Json& json, Output& output) {
  output = {.items = json.at("items"),
            .files = json.at("files"),
            .text = json.at("text"),
            .usage = json.value("usage", Usage())};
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
  if (!fs::exists(root_ / "format")) write_atomically(root_ / "format", kFormat);
}

fs::path Store::sharded(const char* folder, const std::string& name) const {
  return fmt::format("{}/{}/{}/{}", root_.native(), folder, name.substr(0, 2), name.substr(2));
}

fs::path Store::item_path(const Digest& digest) const { return sharded("objects", digest + ".h5"); }

fs::path Store::file_path(const Digest& digest) const { return sharded("objects", digest); }

Digest Store::add_item(const fs::path& path) const {
  Digest digest = digest_of_file(path);
  add_object(path, item_path(digest));
  return digest;
}

Digest Store::add_file(const fs::path& path) const {
  Digest digest = digest_of_file(path);
  add_object(path, file_path(digest));
  return digest;
}

std::optional<Json> Store::find_record(const Digest& key) const {
  const fs::path path = sharded("records", key);
  if (!fs::exists(path)) return std::nullopt;
  const std::string text = read_file(path);
  const size_t first = text.find('\n');
  const std::string lines = text.substr(0, text.find('\n', first + 1) + 1);
  if (text != with_digest(lines)) return std::nullopt;
  return Json::parse(std::string_view(text).substr(0, first));
}

void Store::add_record(const Digest& key, const Json& result, const Json& provenance) const {
  write_atomically(sharded("records", key),
                   with_digest(to_line(result) + '\n' + to_line(provenance) + '\n'));
}

}  // namespace dgprobe::pipeline
