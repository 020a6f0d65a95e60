#include "pipeline/store/run_record.hpp"

#include <algorithm>
#include <fstream>

namespace dgprobe::pipeline {
namespace {

template <class Record>
std::optional<Record> parse(const std::string& line) try {
  return Json::parse(line).get<Record>();
} catch (const Json::exception&) {
  return std::nullopt;
}

std::optional<RunRecord> read_run(const fs::path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  const std::optional<RunHeader> header = parse<RunHeader>(line);
  if (!header) return std::nullopt;
  std::error_code gone;
  return RunRecord{.path = path, .used = fs::last_write_time(path, gone), .header = *header};
}

}  // namespace

std::vector<NodeRecord> RunRecord::nodes() const {
  std::vector<NodeRecord> all;
  std::ifstream file(path);
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    if (std::optional<NodeRecord> node = parse<NodeRecord>(line)) all.push_back(std::move(*node));
  }
  return all;
}

std::vector<RunRecord> runs_in(const fs::path& folder) {
  std::vector<RunRecord> runs;
  std::error_code gone;
  for (const fs::path& path : fs::directory_iterator(folder, gone)) {
    if (auto run = is_digest(path.filename().native()) ? read_run(path) : std::nullopt)
      runs.push_back(std::move(*run));
  }
  std::ranges::sort(runs, std::greater(), &RunRecord::used);
  return runs;
}

std::vector<fs::path> run_folders(const Store& store) {
  std::vector<fs::path> folders;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(store.root() / "runs", absent)) {
    if (is_digest(entry.path().filename().native()) && entry.is_directory() && !entry.is_symlink())
      folders.push_back(entry);
  }
  return folders;
}

std::vector<fs::path> damaged_runs(const Store& store) {
  std::vector<fs::path> damaged;
  for (const fs::path& folder : run_folders(store)) {
    for (const fs::path& path : fs::directory_iterator(folder)) {
      if (!is_digest(path.filename().native())) continue;
      const std::optional<RunRecord> run = read_run(path);
      if (!run || run->nodes().size() != run->header.nodes) damaged.push_back(path);
    }
  }
  return damaged;
}

std::vector<RunRecord> all_runs(const Store& store) {
  std::vector<RunRecord> runs;
  for (const fs::path& folder : run_folders(store))
    std::ranges::move(runs_in(folder), std::back_inserter(runs));
  std::ranges::sort(runs, std::greater(), &RunRecord::used);
  return runs;
}

}  // namespace dgprobe::pipeline
