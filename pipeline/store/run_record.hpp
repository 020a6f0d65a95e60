// What the store remembers of a run: a file runs/EXPERIMENT/ID, whose first line of JSON is the
// header, and whose others are the nodes. While a run goes on, ID.keys lists the keys that it
// needs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "pipeline/store/store.hpp"

namespace dgprobe::pipeline {

struct RunHeader {
  Digest id;
  std::string experiment;  ///< Its file, relative to the store; or the probe's model and recipe.
  std::string command;
  std::string started;
  std::string out;  ///< Relative to the store.
  std::string git;  ///< The commit of the experiment's folder, if it has one.
  /// Of the nodes' names, keys and outputs. A run like the one before is not recorded again.
  Digest fingerprint;
  std::vector<Digest> fact_keys;
  size_t nodes = 0;
  bool failed = false;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE_WITH_DEFAULT(RunHeader, id, experiment, command, started, out, git,
                                              fingerprint, fact_keys, nodes, failed)
};

struct NodeRecord {
  std::string name;
  std::string stage;
  std::string code;
  std::string device;
  Json params;  ///< With files by their digests.
  /// For each input, its nodes, and a digest of all that they gave.
  std::map<std::string, std::vector<std::string>> sources;
  std::map<std::string, Digest> inputs;

  std::string state;
  std::vector<Digest> keys;
  Output output;
  std::string error;
  /// When it last ran, and what had changed then.
  std::string ran;
  std::vector<std::string> why;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE_WITH_DEFAULT(NodeRecord, name, stage, code, device, params,
                                              sources, inputs, state, keys, output, error, ran, why)
};

struct RunRecord {
  fs::path path;
  /// When it was last made or repeated.
  fs::file_time_type used;
  RunHeader header;

  /// Lines that are damaged are passed over.
  [[nodiscard]] std::vector<NodeRecord> nodes() const;
};

/// The runs in one folder of runs/, or in all, the latest first.
std::vector<RunRecord> runs_in(const fs::path& folder);
std::vector<RunRecord> all_runs(const Store& store);

/// The files of runs that have lost their header or a node.
std::vector<fs::path> damaged_runs(const Store& store);

/// The folders of runs/. Each holds the runs of one experiment with one choice of `--only`.
std::vector<fs::path> run_folders(const Store& store);

}  // namespace dgprobe::pipeline
