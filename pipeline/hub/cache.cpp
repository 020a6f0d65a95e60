#include "pipeline/hub/cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <regex>

#include "pipeline/core/json.hpp"
#include "pipeline/core/text.hpp"

namespace dgprobe::pipeline::hub {
namespace {

constexpr size_t kLongestName = 400;

fs::path path_in(const char* variable) {
  const std::string path = environment(variable);
  return path.starts_with("~/") ? environment("HOME") + path.substr(1) : path;
}

fs::path cache() {
  for (const char* variable : {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}) {
    if (!path_in(variable).empty()) return path_in(variable);
  }
  return home() / "hub";
}

/// A file's name without the endings that say only how it is stored.
std::string content_of(const fs::path& path) {
  return replaced(path.filename().native(),
                  {{".safetensors", ""}, {".bin", ""}, {".index", ""}, {".json", ""}});
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return trimmed(value != nullptr ? value : "");
}

bool is_on(const char* name) {
  const std::string value = lower_case(environment(name));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

fs::path home() {
  if (!path_in("HF_HOME").empty()) return path_in("HF_HOME");
  const fs::path caches = path_in("XDG_CACHE_HOME");
  return (caches.empty() ? path_in("HOME") / ".cache" : caches) / "huggingface";
}

bool is_commit(const std::string& revision) {
  return revision.size() == 40 &&
         revision.find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::optional<Repository> Repository::parse(const std::string& text) {
  static const std::regex form(R"((\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w.+-]*(?:/\w[\w.+-]*)*))?)");
  std::smatch match;
  if (text.size() > kLongestName || !std::regex_match(text, match, form)) return std::nullopt;
  return Repository{.name = match[1], .revision = match[2].matched ? match.str(2) : "main"};
}

fs::path Repository::folder() const {
  return fs::absolute(cache()) / ("models--" + std::string(name).replace(name.find('/'), 1, "--"));
}

std::string Repository::cached_commit() const {
  if (is_commit(revision)) return revision;
  const fs::path reference = folder() / "refs" / revision;
  const std::string commit = fs::is_regular_file(reference) ? trimmed(read_file(reference)) : "";
  return is_commit(commit) ? commit : "";
}

std::string Repository::best_possible(const std::string& commit,
                                      const std::vector<std::string>& paths) const {
  const Json tree =
      Json::parse(read_if_present(folder() / "trees" / (commit + ".json")).value_or(""), nullptr,
                  /*allow_exceptions=*/false);
  for (const std::string& path : paths) {
    const bool lacks = tree.contains("files") ? !tree["files"].contains(path)
                                              : fs::exists(absences(commit) / path);
    if (!lacks || fs::exists(snapshot(commit) / path)) return path;
  }
  return "";
}

std::optional<std::string> find_file(const fs::path& snapshot,
                                     const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (fs::is_regular_file(snapshot / path)) return path;
  }
  return std::nullopt;
}

std::set<std::string> shards_of(const fs::path& snapshot, const std::string& file) {
  if (!file.contains(".index.")) return {};
  const Json index = Json::parse(read_file(snapshot / file), nullptr, /*allow_exceptions=*/false);
  std::set<std::string> shards;
  if (!index.contains("weight_map")) return shards;
  for (const Json& shard : index["weight_map"]) {
    // Any other name is left for the model's reader to refuse.
    static const std::regex plain(R"(\w[\w.-]*)");
    const std::string name = to_plain(shard);
    if (name.size() <= kLongestName && std::regex_match(name, plain))
      shards.insert(fs::path(file).replace_filename(name));
  }
  return shards;
}

std::optional<std::vector<std::string>> find_files(const fs::path& snapshot, const Wanted& wanted) {
  std::vector<std::string> files;
  for (const auto& paths : wanted) {
    const std::optional<std::string> file = find_file(snapshot, paths);
    if (!file) return std::nullopt;
    if (std::ranges::contains(files, *file)) continue;
    files.push_back(*file);
    for (const std::string& shard : shards_of(snapshot, *file)) {
      if (!find_file(snapshot, {shard})) return std::nullopt;
      files.push_back(shard);
    }
  }
  return files;
}

bool is_settled(const Repository& repository, const std::string& commit, const Wanted& wanted) {
  const fs::path snapshot = repository.snapshot(commit);
  return find_files(snapshot, wanted) && std::ranges::all_of(wanted, [&](const auto& paths) {
           return find_file(snapshot, paths) == repository.best_possible(commit, paths);
         });
}

std::string cache_fault(const Repository& repository, const Wanted& wanted) {
  const std::string commit = repository.cached_commit();
  const fs::path snapshot = repository.snapshot(commit);
  if (commit.empty() || !find_files(snapshot, wanted)) return "it is not in the cache";
  for (const auto& paths : wanted) {
    const std::string found = find_file(snapshot, paths).value_or("");
    const std::string best = repository.best_possible(commit, paths);
    // A configuration at the top is that of a whole model, and not of a part.
    if (content_of(found) != content_of(best) && found != "config.json")
      return fmt::format("the cache has {}, but the model may also have {}", found, best);
  }
  return "";
}

}  // namespace dgprobe::pipeline::hub
