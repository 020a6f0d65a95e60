#pragma once

#include <string>
#include <vector>

#include "pipeline/run/session.hpp"

namespace dgprobe::pipeline {

struct Verification {
  size_t checked = 0;
  /// Results that cannot be computed again as they were: their code or their files have changed.
  size_t passed_over = 0;
  std::vector<std::string> faults;
};

/// Reads every object and record. Those that are damaged are deleted, so that the next run computes
/// them again.
Verification rehash(const Store& store);

/// Runs each recorded task again from its stored inputs, and compares. The store keeps its results.
Verification recompute(Session& session);

}  // namespace dgprobe::pipeline
