#pragma once

#include <algorithm>
#include <cstdint>

#include "pipeline/core/json.hpp"

namespace dgprobe::pipeline {

/// What some tasks cost.
struct Usage {
  int64_t tasks = 0;
  double seconds = 0;
  double core_seconds = 0;
  /// Network passes.
  int64_t forward = 0;
  int64_t tangent = 0;
  int64_t adjoint = 0;
  double operations = 0;    ///< Floating-point.
  int64_t peak_memory = 0;  ///< The most bytes that one worker held.

  Usage& operator+=(const Usage& other) {
    tasks += other.tasks;
    seconds += other.seconds;
    core_seconds += other.core_seconds;
    forward += other.forward;
    tangent += other.tangent;
    adjoint += other.adjoint;
    operations += other.operations;
    peak_memory = std::max(peak_memory, other.peak_memory);
    return *this;
  }

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Usage, tasks, seconds, core_seconds, forward, tangent, adjoint,
                                 operations, peak_memory)
};

}  // namespace dgprobe::pipeline
