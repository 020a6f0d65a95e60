#include "pipeline/core/ledger.hpp"

#include <algorithm>
#include <fstream>

namespace dgprobe::pipeline {
namespace {

std::optional<Published> parse(const std::string& line) try {
  const Published file = Json::parse(line);
  const fs::path path = file.path;
  const bool inside = path.is_relative() && !std::ranges::contains(path, fs::path(".."));
  return inside ? std::optional(file) : std::nullopt;
} catch (const Json::exception&) {
  return std::nullopt;
}

}  // namespace

std::map<std::string, Ledger> read_ledgers(const fs::path& out) {
  std::map<std::string, Ledger> ledgers;
  std::error_code absent;
  for (const fs::path& path : fs::directory_iterator(out / kLedgerFolder, absent)) {
    if (path.filename().native().starts_with('.')) continue;
    Ledger& ledger = ledgers[path.filename()];
    std::ifstream lines(path);
    for (std::string line; std::getline(lines, line);) {
      if (std::optional<Published> file = parse(line)) ledger.push_back(std::move(*file));
    }
  }
  return ledgers;
}

void write_ledger(const fs::path& out, const std::string& name, const Ledger& ledger) {
  std::string text;
  for (const Published& file : ledger) text += to_line(file) + '\n';
  if (text.empty()) fs::remove(out / kLedgerFolder / name);
  if (!text.empty()) write_atomically(out / kLedgerFolder / name, text);
}

}  // namespace dgprobe::pipeline
