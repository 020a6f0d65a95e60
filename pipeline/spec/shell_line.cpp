#include "pipeline/spec/shell_line.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <ranges>
#include <set>
#include <span>
#include <vector>

#include "pipeline/core/text.hpp"

namespace dgprobe::pipeline {
namespace {

bool is_among(char c, std::string_view all) { return all.contains(c); }

/// Without their quotes. An operator is a word of its own, one character at a time.
std::vector<std::string> split_words(std::string_view line) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '\\' && quote != '\'' && i + 1 < line.size()) {
      if (line[++i] != '\n') words.back() += line[i];
    } else if (c == quote || (quote == 0 && is_among(c, "'\""))) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && c == '#' && words.back().empty()) {
      i = std::min(line.find('\n', i), line.size()) - 1;
    } else if (quote != 0 || !is_among(c, " \t\n;&|<>()`")) {
      words.back() += c;
    } else {
      if (!is_among(c, " \t")) words.emplace_back(1, c);
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

/// The word, what follows its `=`, and each name that it may hold if it is a program or a list.
std::set<std::string> readings_of(const std::string& word) {
  std::set<std::string> readings{word, word.substr(word.find('=') + 1)};
  for (const char* separators : {"'\"", "'\" \t\n;&|<>()[]{}`=,:@"}) {
    for (size_t at = 0; at < word.size();) {
      const size_t end = std::min(word.find_first_of(separators, at), word.size());
      readings.insert(word.substr(at, end - at));
      at = end + 1;
    }
  }
  return readings;
}

std::string with_values(const std::string& word, const Json& params) {
  if (!word.contains('$')) return word;
  std::map<std::string, std::string> values{{"$PWD", "."}, {"${PWD}", "."}};
  for (const auto& [name, value] : params.items()) {
    if (word.contains("DG_" + name))
      values["$DG_" + name] = values["${DG_" + name + "}"] = to_plain(value);
  }
  std::string text = word;
  // From the end, so that $DG_ab comes before $DG_a.
  for (const auto& [name, value] : std::views::reverse(values))
    text = replaced(text, {{name, value}});
  return text;
}

/// A bare `*` is more often a product than a pattern.
std::vector<fs::path> matches_of(const std::string& word, const fs::path& folder) {
  if (word.find_first_of("*?[") == std::string::npos || word.starts_with('/') ||
      word.find_first_not_of("*?./") == std::string::npos)
    return {};
  const fs::path plain =
      replaced(folder.native(), {{"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}, {"\\", "\\\\"}});
  glob_t found{};
  glob((plain / word).c_str(), 0, nullptr, &found);
  const std::span paths(found.gl_pathv, found.gl_pathc);
  std::vector<fs::path> matches(paths.begin(), paths.end());
  globfree(&found);
  return matches;
}

std::string name_of(const fs::path& path, const fs::path& folder) {
  std::string name = path.lexically_normal().lexically_relative(folder.lexically_normal());
  if (name.ends_with('/')) name.pop_back();
  return name;
}

}  // namespace

FileFinder::Files FileFinder::named_by(const std::string& line, const fs::path& folder,
                                       const Json& params) {
  Files files;
  // A `cd` may be undone by the end of a subshell, so the earlier folders still count.
  std::set<fs::path> folders{folder};
  fs::path current = folder;
  std::vector<std::string> unread;
  std::string before;
  for (const std::string& typed : split_words(line)) {
    const std::string word = with_values(typed, params);
    if (before == ">" || before == "cd") unread.push_back(name_of(current / word, folder));
    if (before == "cd") current = *folders.insert(current / word).first;
    if (word == ")") current = folder;
    const std::string name =
        before == "-m" ? fmt::format("{} {}.py", word, replaced(word, {{".", "/"}})) : word;
    for (const fs::path& from : folders) {
      const Files& found = named_by_word(name, from, folder, from == current);
      files.insert_range(found);
    }
    before = word;
  }
  for (const std::string& name : unread) files.erase(name);
  return files;
}

const FileFinder::Files& FileFinder::named_by_word(const std::string& word, const fs::path& from,
                                                   const fs::path& folder, bool is_pattern) {
  const auto [entry, fresh] = known_.try_emplace(
      fmt::format("{}\n{}\n{}\n{}", folder.native(), from.native(), is_pattern, word));
  Files& files = entry->second;
  if (!fresh) return files;
  const auto add = [&](const fs::path& path, bool may_be_outside) {
    std::error_code unusable;
    const fs::file_status status = fs::status(path, unusable);
    if ((!fs::is_regular_file(status) && !fs::is_directory(status)) ||
        access(path.c_str(), R_OK) != 0)
      return;
    const std::string name = name_of(path, folder);
    if (fs::is_directory(status) && (name == "." || name.starts_with(".."))) return;
    if (is_utf8(name) && (may_be_outside || !name.starts_with("../")))
      files.emplace(name, fs::weakly_canonical(path));
  };
  for (const std::string& reading : readings_of(word))
    add(from / reading, !reading.starts_with('/'));
  if (is_pattern) {
    for (const fs::path& match : matches_of(word, from)) add(match, /*may_be_outside=*/true);
  }
  return files;
}

bool is_source(const fs::path& file) {
  static const std::set<std::string> extensions{
      ".awk", ".bash", ".c",  ".cc", ".cfg", ".cpp", ".cu", ".gp",  ".ini",  ".jl",   ".js",
      ".lua", ".m",    ".pl", ".py", ".r",   ".rb",  ".sh", ".sql", ".toml", ".yaml", ".yml"};
  if (fs::is_directory(file)) return false;
  std::array<char, 2> start{};
  return extensions.contains(lower_case(file.extension())) ||
         (std::ifstream(file).read(start.data(), start.size()) && start == std::array{'#', '!'});
}

}  // namespace dgprobe::pipeline
