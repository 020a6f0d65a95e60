#pragma once

#include <optional>

#include "pipeline/stage/manifest.hpp"
#include "pipeline/store/store.hpp"

namespace dgprobe::pipeline {

/// With neither limit, only what no run can use again goes: results of other code, and damaged
/// ones.
struct GcOptions {
  /// Results that no run has used for this many seconds go,
  std::optional<int64_t> older_than;
  /// and then the least recently used, until the store has at most this many bytes.
  std::optional<int64_t> max_size;
  bool dry_run = false;
};

struct GcSummary {
  int64_t results = 0;
  int64_t freed_bytes = 0;
  int64_t kept_bytes = 0;
  std::vector<fs::path> files;
};

/// It keeps what live runs and the latest run of each experiment need, with its latest that did not
/// fail, and deletes only files that are named as the store names its own.
GcSummary collect_garbage(const Store& store, const Manifest& manifest, const GcOptions& options);

}  // namespace dgprobe::pipeline
