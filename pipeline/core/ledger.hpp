// What dgprobe wrote into an output folder. Names prove nothing, so a file counts as dgprobe's only
// if a ledger has it with the content that it has now.
//
// The ledgers are in the folder's `.dgprobe-published/`, with a line of JSON for each file. Each
// experiment has its own, so that one which is committed with its results stays as it is when
// another experiment writes beside it.

#pragma once

#include <map>
#include <vector>

#include "pipeline/core/digest.hpp"
#include "pipeline/core/json.hpp"

namespace dgprobe::pipeline {

constexpr const char* kLedgerFolder = ".dgprobe-published";

struct Published {
  std::string path;  ///< Relative to the output folder, and inside it.
  Digest digest;
  /// The files of one node stand or fall together.
  std::string node;
  /// A user's command made it, so it may well be meant as an input.
  bool by_command = false;

  auto operator<=>(const Published&) const = default;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Published, path, digest, node, by_command)
};

using Ledger = std::vector<Published>;

/// By their names. A line that cannot be read is passed over, which makes its file the user's.
std::map<std::string, Ledger> read_ledgers(const fs::path& out);
/// An empty one is deleted.
void write_ledger(const fs::path& out, const std::string& name, const Ledger& ledger);

}  // namespace dgprobe::pipeline
