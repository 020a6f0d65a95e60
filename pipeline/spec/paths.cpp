#include "pipeline/spec/paths.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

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
void pass_over_results(std::vector<std::string>& files, const std::vector<fs::path>& outs,
                       std::map<std::string, int>& others) {
  std::multimap<std::string, Digest> results;
  for (const fs::path& out : outs) {
    for (const auto& [name, ledger] : read_ledgers(out)) {
      for (const Published& file : ledger) {
        if (!file.by_command) results.emplace(out / file.path, file.digest);
      }
    }
  }
  const size_t count = std::erase_if(files, [&](const std::string& file) {
    const auto [first, end] = results.equal_range(file);
    return std::any_of(first, end,
                       [&](const auto& result) { return result.second == digest_of_file(file); });
  });
  if (count > 0) others["earlier results"] += static_cast<int>(count);
}

/// As paths sort, which is component by component.
bool comes_first(const std::string& a, const std::string& b) {
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  const auto rank = [](char c) { return c == '/' ? 0 : static_cast<unsigned char>(c); };
  return in_b != b.end() && (in_a == a.end() || rank(*in_a) < rank(*in_b));
}

/// `others` counts the visible files that are not taken, by their extension.
std::vector<std::string> files_in(const fs::path& folder, const Param& param, const Value& value,
                                  std::map<std::string, int>& others) {
  std::vector<std::string> files;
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
  std::ranges::sort(files, comes_first);
  return files;
}

/// The last `count` components of a path.
std::string tail(const std::string& text, size_t count) {
  size_t start = text.size();
  while (count-- > 0 && start != 0) start = text.rfind('/', start - 1);
  return text.substr(start + 1);
}

/// The paths are normal, and differ. Each name has at least its `depths` of components.
std::vector<std::string> distinct_names(const std::vector<std::string>& files,
                                        const std::vector<size_t>& depths) {
  std::vector<std::string> names(files.size());
  std::unordered_map<std::string, size_t> uses{{"", files.size() + 1}};
  for (size_t count = 1; uses.size() < files.size() || count == 1; ++count) {
    std::unordered_map<std::string, size_t> next;
    for (size_t i = 0; i < files.size(); ++i) {
      if (uses[names[i]] > 1) names[i] = tail(files[i], depths[i] + count - 1);
      ++next[names[i]];
    }
    uses = std::move(next);
  }
  return names;
}

Json describe(const fs::path& root, const std::vector<std::string>& files,
              const std::vector<std::string>& names, const Value& value) {
  Json list = Json::array();
  for (size_t i = 0; i < files.size(); ++i) {
    Json& file = list.emplace_back();
    file["name"] = names[i];
    file["path"] = files[i];
    if (!is_utf8(files[i]))
      value.fail(fmt::format("the path {} is not UTF-8; rename it", files[i]));
  }
  return {{"path", root.string()}, {"files", std::move(list)}};
}

/// The files of a `files` parameter, each once.
class Listing {
 public:
  explicit Listing(const Param& param) : param_(param) {}

  void add(const Value& item) {
    const fs::path path = existing_path(param_, item);
    const std::string normal = (path / "").lexically_normal().parent_path();
    const size_t before = paths_.size();
    if (fs::is_directory(path)) {
      const size_t start = (path / "").native().size();
      for (const std::string& file : files_in(path, param_, item, others_))
        add_file(file, normal + '/', file.substr(start), item);
    } else {
      add_file(path, normal, "", item);
    }
    if (paths_.size() > before) inputs_.push_back(normal);
  }

  [[nodiscard]] Json resolved(const Value& value) const {
    if (paths_.empty() && param_.fallback.is_null())
      value.fail(fmt::format("'{}' names no files", param_.name));
    Json result = describe(
        {}, paths_, param_.by_path ? as_given_ : distinct_names(normal_paths_, depths_), value);
    if (!param_.by_path) add_groups(result["files"]);
    if (!param_.by_path && !others_.empty()) result["passed_over"] = others_;
    return result;
  }

 private:
  /// Where a file was found.
  struct Place {
    size_t input = 0;
    /// Its path within the folder that was given, or empty if it was named itself.
    std::string inside;
  };

  void add_file(const std::string& path, const std::string& start, std::string inside,
                const Value& item) {
    const auto [normal, fresh] = seen_.insert(start + inside);
    if (!fresh) return;
    paths_.push_back(path);
    normal_paths_.push_back(*normal);
    depths_.push_back(1 + std::ranges::count(inside, '/'));
    if (param_.by_path)
      as_given_.push_back(
          (inside.empty() ? fs::path(item.text) : fs::path(item.text) / inside).lexically_normal());
    places_.push_back({.input = inputs_.size(), .inside = std::move(inside)});
  }

  /// One input is grouped by its subfolders, and several by themselves.
  void add_groups(Json& files) const {
    const std::vector<std::string> names =
        distinct_names(inputs_, std::vector<size_t>(inputs_.size(), 1));
    for (auto [file, place] : std::views::zip(files, places_)) {
      if (place.inside.empty()) continue;
      file["in_folder"] = true;
      if (inputs_.size() > 1) {
        file["group"] = names[place.input];
      } else if (const size_t end = place.inside.find('/'); end != std::string::npos) {
        file["group"] = place.inside.substr(0, end);
      }
    }
  }

  const Param& param_;
  std::vector<std::string> inputs_;
  std::map<std::string, int> others_;
  std::unordered_set<std::string> seen_;
  // For each file.
  std::vector<std::string> paths_;
  std::vector<std::string> normal_paths_;
  std::vector<std::string> as_given_;
  std::vector<size_t> depths_;
  std::vector<Place> places_;
};

Json resolve_files(const Param& param, const Value& value) {
  Listing listing(param);
  for (const Value* item : value.flattened()) listing.add(*item);
  return listing.resolved(value);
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
  if (param.type == Type::file) return describe(path, {path.native()}, {""}, value);

  std::map<std::string, int> others;
  const std::vector<std::string> files = files_in(path, param, value, others);
  std::vector<std::string> names;
  names.reserve(files.size());
  for (const fs::path file : files) names.push_back(file.lexically_relative(path).string());
  return describe(path, files, names, value);
} catch (const fs::filesystem_error& error) {
  value.fail(error.what());
}

}  // namespace dgprobe::pipeline
