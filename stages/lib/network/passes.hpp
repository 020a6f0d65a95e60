#pragma once

#include <cstdint>
#include <functional>

namespace dgprobe {

/// A pass is one point or vector through a network.
struct Passes {
  int64_t forward = 0;
  int64_t tangent = 0;
  int64_t adjoint = 0;

  [[nodiscard]] int64_t total() const { return forward + tangent + adjoint; }
};

/// The passes that this thread has made. A caller may reset it.
inline Passes& passes() {
  thread_local Passes count;
  return count;
}

/// Told the fraction of a long computation that is done.
using Progress = std::function<void(double)>;

}  // namespace dgprobe
