#include "stages/lib/network/kernels/parallel.hpp"

#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>
#include <omp.h>

#include <algorithm>
#include <exception>
#include <utility>

namespace dgprobe {
namespace {

thread_local int training_threads = 0;

}  // namespace

void in_parallel(int64_t count, c10::function_ref<void(int64_t)> work) {
  // A team of another size would cost more to start than its idle threads do.
  const int threads = std::max(training_threads, at::get_num_threads());
  const at::NoGradGuard unrecorded_here;
  if (count == 1 || threads == 1 || omp_in_parallel() != 0) {
    for (int64_t i = 0; i < count; ++i) work(i);
    return;
  }
  std::exception_ptr failure;
#pragma omp parallel for schedule(static) num_threads(threads)
  for (int64_t i = 0; i < count; ++i) {
    const at::NoGradGuard unrecorded;
    try {
      work(i);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

RepeatableTraining::RepeatableTraining() {
  training_threads = at::get_num_threads();
  at::set_num_threads(1);
}

RepeatableTraining::~RepeatableTraining() {
  at::set_num_threads(std::exchange(training_threads, 0));
}

bool RepeatableTraining::is_active() { return training_threads > 0; }

}  // namespace dgprobe
