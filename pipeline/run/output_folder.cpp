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
  const fs::path path = lacks(file) ? obstacle(file) : fs::path();
  return !path.empty() && is_input_(path) ? path : fs::path();
}

bool OutputFolder::retire(const Published& file, Clearance& clearance) const {
  if (lacks(file)) return true;
  if (is_input_(out_ / file.path)) return false;
  fs::remove(out_ / file.path);
  clearance.removed.insert(out_ / file.path);
  std::error_code in_use;
  for (fs::path folder = fs::path(file.path).parent_path();
       !folder.empty() && !fs::is_symlink(out_ / folder) && fs::remove(out_ / folder, in_use);)
    folder = folder.parent_path();
  return true;
}

void OutputFolder::save(const std::string& name, Ledger ledger) {
  std::ranges::sort(ledger);
  ledger.erase(std::ranges::unique(ledger).begin(), ledger.end());
  if (ledger == ledgers_[name]) return;
  write_ledger(out_, name, ledger);
  ledgers_[name] = std::move(ledger);
}

void OutputFolder::write(const Publication& publication, const std::set<fs::path>& replaceable,
                         Clearance& clearance) const {
  if (const fs::path there = obstacle(publication.file);
      !there.empty() && !replaceable.contains(there))
    clearance.moved[there] = move_aside(there);
  const fs::path path = out_ / publication.file.path;
  if (publication.source.empty()) write_atomically(path, publication.text);
  if (!publication.source.empty()) copy_atomically(publication.source, path);
}

void OutputFolder::publish(const std::string& name, const std::vector<Publication>& files,
                           const std::function<bool(const std::string&)>& superseded,
                           Clearance& clearance) {
  std::set<std::string> wanted;
  std::map<std::string, const Publication*> missing;
  std::set<std::pair<std::string, Digest>> own;
  for (const Published& file : ledgers_[name]) own.emplace(file.path, file.digest);
  Ledger fresh;
  for (const Publication& publication : files) {
    const Published& file = publication.file;
    wanted.insert(file.path);
    if (lacks(file)) missing[file.path] = &publication;
    // A file that is there already stays whose it was, as it may be the original of a copy.
    if (missing.contains(file.path) || own.contains({file.path, file.digest}))
      fresh.push_back(file);
  }

  std::map<std::string, Ledger> kept;
  std::set<fs::path> replaceable;
  for (const auto& [owner, ledger] : ledgers_) {
    std::set<std::string> broken;
    for (const Published& file : ledger) {
      if (!missing.contains(file.path) || lacks(file)) continue;
      replaceable.insert(out_ / file.path);
      broken.insert(file.node);
    }
    const bool is_own = owner == name;
    Ledger& remaining = kept[owner] = ledger;
    std::erase_if(remaining, [&](const Published& file) {
      if (wanted.contains(file.path)) return is_own || missing.contains(file.path);
      return (broken.contains(file.node) || (is_own && superseded(file.node))) &&
             retire(file, clearance);
    });
  }
  kept[name].append_range(fresh);

  // Both contents are ours for now, so that a run which is killed here leaves no stranger.
  if (!missing.empty()) {
    fresh.append_range(ledgers_[name]);
    save(name, fresh);
  }
  for (const auto& [path, publication] : missing) write(*publication, replaceable, clearance);
  for (auto& [owner, ledger] : kept) save(owner, std::move(ledger));
}

}  // namespace dgprobe::pipeline
