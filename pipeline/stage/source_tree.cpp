#include "pipeline/stage/source_tree.hpp"

#include <regex>

namespace dgprobe::pipeline {

const SourceTree::Source& SourceTree::source(const std::string& file) {
  if (const auto known = sources_.find(file); known != sources_.end()) return known->second;

  static const std::regex include(R"re(#[ \t]*include[ \t]*"([^"]+)")re");
  const std::string text = read_file(root_ / file);
  Source source{.digest = digest_of(text), .uses = {}};
  for (std::sregex_iterator match(text.begin(), text.end(), include), end; match != end; ++match) {
    source.uses.push_back(match->str(1));
  }
  const fs::path definitions = fs::path(file).replace_extension(".cpp");
  if (fs::exists(root_ / definitions)) source.uses.push_back(definitions.string());
  return sources_[file] = std::move(source);
}

std::set<std::string> SourceTree::reachable_from(const std::string& file) {
  std::set<std::string> reached{file};
  for (std::vector<std::string> pending{file}; !pending.empty();) {
    const Source& next = source(pending.back());
    pending.pop_back();
    for (const std::string& used : next.uses) {
      if (reached.insert(used).second) pending.push_back(used);
    }
  }
  return reached;
}

Digest SourceTree::digest(const std::set<std::string>& files) {
  std::string digests;
  for (const std::string& file : files) digests += source(file).digest;
  return digest_of(digests);
}

std::vector<std::string> SourceTree::unreached(const std::string& folder) const {
  std::vector<std::string> files;
  for (const fs::path& path : fs::recursive_directory_iterator(root_ / folder)) {
    std::string file = path.lexically_relative(root_).string();
    if (path.extension() == ".cpp" && !sources_.contains(file)) files.push_back(std::move(file));
  }
  return files;
}

}  // namespace dgprobe::pipeline
