#include "pipeline/run/named_files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "pipeline/run/progress.hpp"
#include "pipeline/run/reasons.hpp"

namespace dgprobe::pipeline {
namespace {

/// A larger file counts by its size and time, as the user has not asked for it to be read.
constexpr uintmax_t kLargestRead = 1 << 30;
constexpr uintmax_t kLargestReadInFolder = 1 << 16;
/// A larger folder is followed only as far as this.
constexpr size_t kMostInFolder = 200'000;

/// Starts the note of a file that has changed during one run.
constexpr const char* kSuspected = "?";

bool is_inside(const fs::path& path, const fs::path& folder) {
  return *path.lexically_relative(folder).begin() != "..";
}

}  // namespace

NamedFiles::NamedFiles(Graph& graph, Session& session) : session_(session) {
  FileFinder finder;
  for (Node& node : graph) {
    if (!node.stage->open) continue;
    Json& files = node.params.at("files").at("files");
    std::set<std::string> listed;
    for (const Json& file : files) listed.insert(to_plain(file.at("name")));
    for (const auto& [name, path] : files_of(node, finder)) {
      Seen& seen = look_at(path);
      if (listed.contains(name)) seen.may_change = false;
      if (seen.counts_as.empty() || listed.contains(name)) continue;
      files.push_back({{"name", name}, {"path", path.string()}, {"digest", seen.counts_as}});
      if (seen.may_change) files.back()["may_change"] = true;
    }
  }
}

void NamedFiles::note_changes(const Graph& graph, const std::vector<NodeResult>& results) {
  std::set<fs::path> suspects;
  for (const auto& [path, seen] : seen_) {
    if (is_in_out(path)) suspects.insert(path);
  }
  FileFinder finder;
  for (size_t i = 0; i < graph.size(); ++i) {
    const bool ran =
        results.empty() || results[i].state == State::ran || results[i].state == State::failed;
    if (!ran || !graph[i].stage->open) continue;
    for (const auto& [name, path] : files_of(graph[i], finder)) suspects.insert(path);
  }
  for (const fs::path& path : suspects) note_change(path);
}

void NamedFiles::note_change(const fs::path& file) {
  const auto seen = seen_.find(file);
  const Seen before =
      seen != seen_.end() ? seen->second : Seen{.content = "", .counts_as = "", .may_change = true};
  const Digest content = content_of(file);
  if (!before.may_change || content.empty() || content == before.content) return;
  // The user may have edited it. So a file that was there counts as written by the run only when it
  // changes in the next one too.
  const bool is_written = before.content.empty() || before.content != before.counts_as ||
                          read_if_present(note_for(file)) == kSuspected + before.content;
  write_atomically(note_for(file), is_written ? content + before.counts_as : kSuspected + content);
  if (is_written && session_.options.show_progress && !before.content.empty() &&
      before.content == before.counts_as)
    say(
        fmt::format("{} changed during this run and the last, so it is taken as written by them; "
                    "if it is an input, list it under `files`",
                    fs::proximate(file).string()));
}

std::map<std::string, fs::path> NamedFiles::files_of(const Node& node, FileFinder& finder) const {
  return finder.named_by(node.params.at("run"), session_.working_folder / node.where.origin->folder,
                         node.params);
}

fs::path NamedFiles::note_for(const fs::path& file) const {
  const fs::path& root = session_.store.root();
  return root / "written" /
         digest_of(experiment_name(session_) + '\n' + fs::proximate(file, root).native());
}

/// Whether it may be a published result. The experiment's own scripts are not, with `--out .`.
bool NamedFiles::is_in_out(const fs::path& file) const {
  const fs::path out = fs::weakly_canonical(fs::absolute(session_.options.out));
  return is_inside(file, out) &&
         !(is_source(file) &&
           is_inside(fs::weakly_canonical(fs::absolute(session_.options.experiment)), out));
}

Digest NamedFiles::content_of(const fs::path& file) {
  return fs::is_directory(file) ? content_of_folder(file) : content_of(file, kLargestRead);
}

Digest NamedFiles::content_of_folder(const fs::path& folder) {
  const fs::path out = fs::weakly_canonical(fs::absolute(session_.options.out));
  std::map<std::string, Digest> files;
  std::error_code gone;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied, gone),
       end;
       entry != end && files.size() < kMostInFolder; entry.increment(gone)) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "__pycache__" || entry->path() == out ||
        (entry->is_directory(gone) && Store::is_at(*entry))) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(gone) && access(entry->path().c_str(), R_OK) == 0) {
      files[entry->path().lexically_relative(folder)] = content_of(*entry, kLargestReadInFolder);
    }
  }
  return digest_of(to_line(files));
}

Digest NamedFiles::content_of(const fs::path& file, uintmax_t largest_read) {
  std::error_code gone;
  const uintmax_t size = fs::file_size(file, gone);
  if (gone) return "";
  if (size <= largest_read) return session_.digests.of(file);
  return digest_of(
      fmt::format("{} {}", size, fs::last_write_time(file).time_since_epoch().count()));
}

NamedFiles::Seen& NamedFiles::look_at(const fs::path& file) {
  const auto [entry, fresh] = seen_.try_emplace(file);
  Seen& seen = entry->second;
  if (!fresh) return seen;
  seen.counts_as = seen.content = content_of(file);
  const std::string note = read_if_present(note_for(file)).value_or("");
  if (note.starts_with(seen.content)) seen.counts_as = note.substr(seen.content.size());
  seen.may_change = seen.counts_as != seen.content || !is_source(file) || is_in_out(file) ||
                    fs::file_size(file) > kLargestRead;
  return seen;
}

}  // namespace dgprobe::pipeline
