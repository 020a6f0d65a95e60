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

  /// The i-th of n nearly equal shares.
  [[nodiscard]] Usage share(int64_t i, int64_t n) const {
    Usage part = *this;
    for (int64_t* count : {&part.tasks, &part.forward, &part.tangent, &part.adjoint})
      *count = (*count + i) / n;
    for (double* amount : {&part.seconds, &part.core_seconds, &part.operations})
      *amount /= static_cast<double>(n);
    return part;
  }

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Usage, tasks, seconds, core_seconds, forward, tangent, adjoint,
                                 operations, peak_memory)
};

}  // namespace dgprobe::pipeline
