#pragma once

#include <vector>

#include "pipeline/run/session.hpp"

namespace dgprobe::pipeline {

/// What is known of a node before it runs.
struct Forecast {
  size_t tasks = 1;
  // For each task.
  double passes = 0;
  double work = 0;     ///< In GFLOP. Unlike the time, it is the same in every run.
  double seconds = 0;  ///< On one core.
  Needs needs{};
  Resources asked{};
  Json facts{};
  /// If not empty, why it cannot run: it needs a model that has not been downloaded.
  std::string absence{};

  // What each task is granted.
  int threads = 1;
  bool on_gpu = false;  ///< It has one to itself.
  int64_t batch = 1;
  int64_t memory = 0;
  /// Whether its items go into packs, and its tasks share their records.
  bool packs = false;
  /// It is published, or a command reads it, so each item must be a file.
  bool needs_files = false;
};

/// The checks that need the input files. It adds their digests to the nodes' parameters, has the
/// stages that can do so inspect them, and holds each parameter to its input's facts. Facts are
/// cached like results, so a repeat starts no worker. It writes nothing.
std::vector<Forecast> preflight(Graph& graph, Session& session);

}  // namespace dgprobe::pipeline
