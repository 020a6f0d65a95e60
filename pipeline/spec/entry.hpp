#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/spec/value.hpp"
#include "pipeline/stage/manifest.hpp"

namespace dgprobe::pipeline {

/// One entry of an experiment's `nodes`, checked against its stage's declaration. It points into
/// the experiment and the manifest.
struct Entry {
  Entry(const Value& yaml, const Manifest& manifest);

  std::string name;
  Location where;
  const Declaration* stage = nullptr;
  /// For each input, the names of the entries that are connected to it.
  std::map<std::string, std::vector<const Value*>> inputs;
  std::map<std::string, const Value*> with;
  std::map<std::string, const Value*> grid;
  std::optional<fs::path> publish;
};

/// Orders entries so that each follows its inputs. Refuses unknown names, outputs of the wrong
/// kind, and cycles.
std::vector<const Entry*> in_dependency_order(const std::vector<Entry>& entries);

}  // namespace dgprobe::pipeline
