#pragma once

#include <ATen/Parallel.h>
#include <benchmark/benchmark.h>
#include <omp.h>

#include <chrono>
#include <map>
#include <set>

#include "stages/lib/network/kernels/product.hpp"

namespace dgprobe {

/// One core, and all of them.
inline std::set<int> core_counts() { return {1, omp_get_num_procs()}; }

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Operations a second in the best of many single-precision matrix products.
inline double peak_rate(int threads) {
  static std::map<int, double> rates;
  if (rates.contains(threads)) return rates[threads];
  const int before = at::get_num_threads();
  at::set_num_threads(threads);
  const Tensor a = at::ones({int64_t{2048} * threads, 256});
  const Tensor b = at::ones({256, 256});
  for (int repeat = 0; repeat < 200; ++repeat) {
    const double seconds = seconds_of([&] { product(a, b); });
    rates[threads] = std::max(rates[threads], 2 * 256 * static_cast<double>(a.numel()) / seconds);
  }
  at::set_num_threads(before);
  return rates[threads];
}

/// The figures are those of one iteration. Operations are counted as direct convolution takes
/// them, so Winograd's can pass 100% of the peak.
inline void set_counters(benchmark::State& state, int threads, double seconds, int64_t pass_count,
                         double operation_count, int64_t peak_bytes) {
  state.counters["passes"] = static_cast<double>(pass_count);
  state.counters["GFLOP/s"] = std::round(operation_count / seconds / 1e9);
  state.counters["%peak"] = std::round(100 * operation_count / seconds / peak_rate(threads));
  state.counters["MiB"] = std::round(static_cast<double>(peak_bytes) / (1 << 20));
}

}  // namespace dgprobe
