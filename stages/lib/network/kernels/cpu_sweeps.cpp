#include "stages/lib/network/kernels/cpu_sweeps.hpp"

#include "stages/lib/network/kernels/vector_math.hpp"

namespace dgprobe::sweeps {
namespace {

/// The map at one channel of one pixel. What a loop does not use is not computed.
struct Value {
  int64_t at;
  int64_t c;
  float centred;
  float normalised;
  float output;
  float slope;
};

template <bool kSilu, class Visit>
[[gnu::always_inline]] inline void visit_values(const Run& run, const Visit& visit) {
  const float leak = run.f.leak;
  for (int64_t pixel = 0; pixel < run.size; pixel += run.channels) {
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (int64_t c = 0; c < run.channels; ++c) {
      const float centred = run.x[pixel + c] - run.mean[c];
      const float y = (centred * run.gain[c]) + run.shift[c];
      const float ramp = y > 0 ? 1 : leak;
      const float gate = kSilu ? logistic(y) : ramp;
      visit(Value{.at = pixel + c,
                  .c = c,
                  .centred = centred,
                  .normalised = centred * run.r[c],
                  .output = y * gate,
                  .slope = kSilu ? gate * (1 + (y * (1 - gate))) : gate});
    }
  }
}

template <class Visit>
[[gnu::always_inline]] inline void each_value(const Run& run, const Visit& visit) {
  run.f.silu ? visit_values<true>(run, visit) : visit_values<false>(run, visit);
}

}  // namespace

FOR_EACH_ISA void add_moments(Run run, Pair sums) {
  each_value(run, [=](Value value) {
    sums.first[value.c] += value.centred;
    sums.second[value.c] += value.centred * value.centred;
  });
}

FOR_EACH_ISA void apply(Run run, float* y) {
  each_value(run, [=](Value value) { y[value.at] = value.output; });
}

FOR_EACH_ISA void add_projections(Run run, const float* v, Pair sums) {
  each_value(run, [=](Value value) {
    sums.first[value.c] += v[value.at];
    sums.second[value.c] += v[value.at] * value.normalised;
  });
}

FOR_EACH_ISA void pull_back(Run run, const float* u, float* y, Pair sums) {
  each_value(run, [=](Value value) {
    const float before = u[value.at] * value.slope;
    y[value.at] = before * run.gain[value.c];
    sums.first[value.c] += before;
    sums.second[value.c] += before * value.normalised;
  });
}

FOR_EACH_ISA void project(Run run, const float* v, Pair means, bool scales, float* y) {
  const auto rest = [=](Value value) {
    return v[value.at] - means.first[value.c] - (value.normalised * means.second[value.c]);
  };
  if (scales) {
    each_value(run,
               [=](Value value) { y[value.at] = rest(value) * run.gain[value.c] * value.slope; });
  } else {
    each_value(run, [=](Value value) { y[value.at] = rest(value); });
  }
}

}  // namespace dgprobe::sweeps
