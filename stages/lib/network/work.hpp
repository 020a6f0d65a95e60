#pragma once

namespace dgprobe {

/// The floating-point operations of this thread's convolutions and matrix products, counted as the
/// direct sums would take them. A caller may reset it.
inline double& operations() {
  thread_local double count = 0;
  return count;
}

}  // namespace dgprobe
