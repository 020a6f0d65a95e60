#include "pipeline/run/output_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <ranges>

#include "pipeline/core/long_names.hpp"

namespace dgprobe::pipeline {
namespace {

/// A link that leads nowhere is there too.
bool is_there(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

/// The new name has another extension, so that no pattern takes it for a result.
fs::path move_aside(const fs::path& path) {
  for (int copy = 1;; ++copy) {
    fs::path aside = with_short_names(
        fmt::format("{}.kept{}", path.native(), copy == 1 ? "" : fmt::to_string(copy)));
    if (is_there(aside)) continue;
    fs::rename(path, aside);
    return aside;
  }
}

}  // namespace

OutputFolder::OutputFolder(fs::path out, FileDigests& digests,
                           std::function<bool(const fs::path&)> is_input)
    : out_(std::move(out)), digests_(digests), is_input_(std::move(is_input)) {
  fs::create_directories(out_);
  lock_ = std::make_unique<Descriptor>(out_, O_RDONLY);
  // Without locks it goes on all the same. At worst a result is then kept as if it were the user's.
  flock(lock_->get(), LOCK_EX);
  ledgers_ = read_ledgers(out_);
}

bool OutputFolder::lacks(const Published& file) const {
  return !digests_.matches(out_ / file.path, file.digest);
}

fs::path OutputFolder::obstacle(const Published& file) const {
  for (fs::path path = file.path; !path.empty(); path = path.parent_path()) {
    if (is_there(out_ / path))
      return path != file.path && fs::is_directory(out_ / path) ? fs::path() : out_ / path;
  }
  return {};
}

fs::path OutputFolder::input_in_way(const Published& file) const {
  fs::path path = lacks(file) ? obstacle(file) : fs::path();
  return !path.empty() && is_input_(path) ? path : fs::path();
}

void OutputFolder::remove(const Published& file, Clearance& clearance) const {
  fs::remove(out_ / file.path);
  clearance.removed.insert(out_ / file.path);
  std::error_code in_use;
  for (fs::path folder = fs::path(file.path).parent_path();
       !folder.empty() && !fs::is_symlink(out_ / folder) && fs::remove(out_ / folder, in_use);)
    folder = folder.parent_path();
}

void OutputFolder::save(const std::string& name, Ledger ledger) {
  std::ranges::sort(ledger);
  ledger.erase(std::ranges::unique(ledger).begin(), ledger.end());
  if (ledger == ledgers_[name]) return;
  write_ledger(out_, name, ledger);
  ledgers_[name] = std::move(ledger);
}

void OutputFolder::publish(const std::string& name, const std::vector<Publication>& files,
                           const std::function<bool(const std::string&)>& superseded,
                           Clearance& clearance) {
  std::map<std::string, const Publication*> wanted;
  std::map<std::string, const Publication*> missing;
  Ledger fresh;
  for (const Publication& publication : files) {
    fresh.push_back(publication.file);
    wanted[publication.file.path] = &publication;
    if (lacks(publication.file)) missing[publication.file.path] = &publication;
  }

  // What each ledger keeps, and which of the files in the way are ours.
  std::map<std::string, Ledger> kept{{name, fresh}};
  std::set<fs::path> replaceable;
  for (const auto& [owner, ledger] : ledgers_) {
    std::set<std::string> broken;
    for (const Published& file : ledger) {
      if (!missing.contains(file.path) || lacks(file)) continue;
      replaceable.insert(out_ / file.path);
      broken.insert(file.node);
    }
    Ledger& remaining = kept[owner];
    for (const Published& file : ledger) {
      const auto successor = wanted.find(file.path);
      if (successor != wanted.end()) {
        if (owner != name && successor->second->file.digest == file.digest)
          remaining.push_back(file);
      } else if (!(broken.contains(file.node) || (owner == name && superseded(file.node))) ||
                 is_input_(out_ / file.path)) {
        remaining.push_back(file);
      } else if (!lacks(file)) {
        remove(file, clearance);
      }
    }
  }

  // Both contents are ours for now, so that a run which is killed here leaves no stranger.
  if (!missing.empty()) {
    fresh.insert(fresh.end(), ledgers_[name].begin(), ledgers_[name].end());
    save(name, fresh);
  }
  for (const auto& [path, publication] : missing) {
    if (const fs::path there = obstacle(publication->file);
        !there.empty() && !replaceable.contains(there))
      clearance.moved[there] = move_aside(there);
    if (publication->source.empty()) write_atomically(out_ / path, publication->text);
    if (!publication->source.empty()) copy_atomically(publication->source, out_ / path);
  }
  for (auto& [owner, ledger] : kept) save(owner, std::move(ledger));
}

}  // namespace dgprobe::pipeline
