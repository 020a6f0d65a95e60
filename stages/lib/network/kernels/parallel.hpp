#pragma once

#include <c10/util/FunctionRef.h>

#include <cstdint>

namespace dgprobe {

/// Shares `work(0)` … `work(count − 1)` among the threads. Within `work` no gradients are
/// recorded, and unless `count` is 1, everything takes one thread. Callers cut their work by its
/// size alone, and add partial sums in order, so that no result depends on the number of threads.
void in_parallel(int64_t count, c10::function_ref<void(int64_t)> work);

/// While one of these lives, only `in_parallel` uses more than one thread, and our kernels also
/// take weights that need gradients. Training amplifies any change in the order of a sum, and
/// LibTorch's order follows the number of threads.
class RepeatableTraining {
 public:
  RepeatableTraining();
  RepeatableTraining(const RepeatableTraining&) = delete;
  RepeatableTraining& operator=(const RepeatableTraining&) = delete;
  ~RepeatableTraining();

  static bool is_active();
};

inline int64_t divided_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

}  // namespace dgprobe
