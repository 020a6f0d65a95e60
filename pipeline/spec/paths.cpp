#include "pipeline/spec/paths.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "pipeline/core/ledger.hpp"
#include "pipeline/core/text.hpp"
#include "pipeline/hub/cache.hpp"
#include "pipeline/store/store.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr size_t kMostFiles = 200'000;
/// A `folder` is read this many subfolders deep, and a folder among `files` without limit.
constexpr int kFolderDepth = 1;

/// Which files a `folder` needs is the stage's to say.
std::string advice(const Param& param) {
  return param.type == Type::folder ? fmt::format("\n{}: {}", param.name, param.doc) : "";
}

fs::path existing_path(const Param& param, const Value& value) {
  const std::string& text = value.scalar("'" + param.name + "'");
  const fs::path path = value.where.origin->folder / text;
  const bool found = (param.type != Type::file && fs::is_directory(path)) ||
                     (param.type != Type::folder && fs::is_regular_file(path));
  if (text.empty() || !found) {
    value.fail(fmt::format(
        "'{}' {}", path.string(),
        fs::exists(path) ? "is not " + describe_type(param) + advice(param) : "does not exist"));
  }
  return fs::absolute(path);
}

bool has_extension(const fs::path& path, const std::vector<std::string>& extensions) {
  const std::string extension = lower_case(path.extension().string());
  return extensions.empty() || std::ranges::contains(extensions, extension);
}

bool is_passed_over(const fs::path& path, const Param& param) {
  const std::string name = path.filename();
  if (!param.by_path) return name.starts_with('.');
  return name == ".git" || name == ".dgprobe" || name == kLedgerFolder || name == "__pycache__";
}

/// Takes out the files that built-in stages published into these folders, unless they have changed.
void pass_over_results(std::vector<fs::path>& files, const std::vector<fs::path>& outs,
                       std::map<std::string, int>& others) {
  std::multimap<fs::path, Digest> results;
  for (const fs::path& out : outs) {
    for (const auto& [name, ledger] : read_ledgers(out)) {
      for (const Published& file : ledger) {
        if (!file.by_command) results.emplace(out / file.path, file.digest);
      }
    }
  }
  const size_t count = std::erase_if(files, [&](const fs::path& file) {
    const auto [first, end] = results.equal_range(file);
    return std::any_of(first, end,
                       [&](const auto& result) { return result.second == digest_of_file(file); });
  });
  if (count > 0) others["earlier results"] += static_cast<int>(count);
}

/// `others` counts the visible files that are not taken, by their extension.
std::vector<fs::path> files_in(const fs::path& folder, const Param& param, const Value& value,
                               std::map<std::string, int>& others) {
  std::vector<fs::path> files;
  std::vector<fs::path> outs;
  size_t seen = 0;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::follow_directory_symlink),
       end;
       entry != end; ++entry) {
    if (++seen > kMostFiles) {
      value.fail(fmt::format("'{}' holds more than {} files", value.text, kMostFiles));
    }
    if (entry->path().filename() == kLedgerFolder) outs.push_back(entry->path().parent_path());
    const bool hidden =
        is_passed_over(entry->path(), param) || (entry->is_directory() && Store::is_at(*entry));
    if (hidden || (param.type == Type::folder && entry.depth() >= kFolderDepth)) {
      entry.disable_recursion_pending();
    }
    if (!hidden && entry->is_regular_file() && has_extension(entry->path(), param.extensions)) {
      files.push_back(entry->path());
    } else if (!hidden && !entry->is_directory()) {
      const fs::path& path = entry->path();
      ++others[lower_case(path.has_extension() ? path.extension() : path.filename())];
    }
  }
  if (param.type == Type::files && !param.by_path) pass_over_results(files, outs, others);
  if (files.empty() && !param.by_path) {
    value.fail(fmt::format("'{}' holds no files of the kinds {}{}", value.text,
                           fmt::join(param.extensions, ", "),
                           others.contains("earlier results")
                               ? ", other than dgprobe's own results; name those to take them"
                               : advice(param)));
  }
  std::ranges::sort(files);
  return files;
}

/// The last `count` components of a path.
std::string tail(const fs::path& path, size_t count) {
  const std::string text = path.lexically_normal().string();
  size_t start = text.size();
  while (count-- > 0 && start != 0) start = text.rfind('/', start - 1);
  return text.substr(start + 1);
}

/// Each has at least its `depths` of components.
std::vector<std::string> distinct_names(const std::vector<fs::path>& files,
                                        const std::vector<size_t>& depths) {
  std::vector<std::string> names(files.size());
  std::map<std::string, size_t> uses{{"", files.size() + 1}};
  for (size_t count = 1; uses.size() < files.size() || count == 1; ++count) {
    std::map<std::string, size_t> next;
    for (size_t i = 0; i < files.size(); ++i) {
      if (uses[names[i]] > 1) names[i] = tail(files[i], depths[i] + count - 1);
      ++next[names[i]];
    }
    uses = std::move(next);
  }
  return names;
}

Json describe(const fs::path& root, const std::vector<fs::path>& files,
              const std::vector<std::string>& names, const Value& value) {
  Json list = Json::array();
  for (size_t i = 0; i < files.size(); ++i) {
    list.push_back({{"name", names[i]}, {"path", files[i].string()}});
    if (!is_utf8(files[i].string())) {
      value.fail(fmt::format("the path {} is not UTF-8; rename it", files[i].string()));
    }
  }
  return {{"path", root.string()}, {"files", std::move(list)}};
}

Json resolve_files(const Param& param, const Value& value) {
  std::vector<fs::path> files;
  std::vector<std::string> as_given;
  std::vector<size_t> in_folders;
  std::vector<size_t> depths;
  std::map<std::string, int> others;
  std::set<fs::path> seen;
  for (const Value* item : value.flattened()) {
    const fs::path path = existing_path(param, *item);
    std::vector listed{path};
    if (fs::is_directory(path)) listed = files_in(path, param, *item, others);
    for (const fs::path& file : listed) {
      if (!seen.insert(file.lexically_normal()).second) continue;
      if (param.each && file != path) in_folders.push_back(files.size());
      files.push_back(file);
      depths.push_back(std::ranges::distance(file.lexically_relative(path)));
      as_given.push_back(
          (file == path ? fs::path(item->text) : item->text / file.lexically_relative(path))
              .lexically_normal());
    }
  }
  if (files.empty() && param.fallback.is_null())
    value.fail(fmt::format("'{}' names no files", param.name));
  Json resolved =
      describe({}, files, param.by_path ? as_given : distinct_names(files, depths), value);
  for (const size_t i : in_folders) resolved["files"][i]["in_folder"] = true;
  if (param.each && !others.empty()) resolved["passed_over"] = others;
  return resolved;
}

}  // namespace

Json resolve_paths(const Param& param, const Value& value) try {
  if (param.type == Type::files) return resolve_files(param, value);
  // A mistyped path inside a folder that exists is not sent to the Hub as a name.
  if (!param.hub_files.empty() && hub::Repository::parse(value.text) &&
      !fs::exists(value.where.origin->folder / *fs::path(value.text).begin())) {
    return {{"hub", value.text}, {"path", ""}, {"files", Json::array()}};
  }
  const fs::path path = existing_path(param, value);
  if (param.type == Type::file) return describe(path, {path}, {""}, value);

  std::map<std::string, int> others;
  const std::vector<fs::path> files = files_in(path, param, value, others);
  std::vector<std::string> names;
  names.reserve(files.size());
  for (const fs::path& file : files) names.push_back(file.lexically_relative(path).string());
  return describe(path, files, names, value);
} catch (const fs::filesystem_error& error) {
  value.fail(error.what());
}

}  // namespace dgprobe::pipeline
