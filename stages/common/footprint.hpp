// What the tasks that run a model should be given. The scheduler reads this from the model's facts.
#pragma once

#include <algorithm>

#include "pipeline/stage/declaration.hpp"
#include "stages/lib/network/network.hpp"

namespace dgprobe {

/// `activations` is the size of one point's largest layer.
inline pipeline::Needs model_needs(const Network::Traits& traits, int64_t weight_bytes,
                                   int64_t activations, int64_t dimension) {
  // Google's UNets take about this many operations for each, once Winograd has had its share.
  constexpr double kOperationsPerActivation = 3.5e4;
  // Up to CIFAR-10's size, one thread for each task is the most efficient use of the cores. Larger
  // models share them, so that fewer copies are in memory.
  constexpr int64_t kActivationsPerThread = 1 << 17;
  constexpr int64_t kFewestPerThread = 1 << 13;
  // An estimator's basis and samples, with the copies that it makes of them.
  constexpr int64_t kVectorsHeld = 1536;
  return {.threads = std::max<int64_t>(1, activations / kActivationsPerThread),
          .most_threads = activations / kFewestPerThread,
          // oneDNN lays its weights out once for each direction, and they also stay as they were.
          .memory = pipeline::Needs().memory + (3 * weight_bytes) + (kVectorsHeld * 4 * dimension),
          .memory_per_item = traits.bytes_per_point,
          .batch = traits.batch,
          .gflop = kOperationsPerActivation * static_cast<double>(activations) / 1e9};
}

}  // namespace dgprobe
