#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "pipeline/spec/value.hpp"

namespace dgprobe::pipeline {

/// An experiment file with its includes merged: parameters and nodes by name, as yet untyped.
struct Experiment {
  std::map<std::string, Value> params;
  std::map<std::string, Value> nodes;
  /// For each node that is a whole `experiment`.
  std::map<std::string, Experiment> parts;

  /// Merges the files, of which later ones win. An include is looked for beside the file that
  /// names it, and then in `library`.
  static Experiment read(const std::vector<fs::path>& files, const fs::path& library);

  /// Applies `name=value` to a parameter, here and in each part that has it, or `node.name=value`
  /// to one node or part.
  void set(const std::string& assignment);
  void set(const std::string& name, Value value);

  /// Replaces every `$name` by the parameter's value, and returns the names that were used.
  std::set<std::string> substitute();
};

}  // namespace dgprobe::pipeline
