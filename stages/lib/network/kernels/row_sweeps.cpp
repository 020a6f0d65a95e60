#include "stages/lib/network/kernels/row_sweeps.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "stages/lib/network/kernels/vector_math.hpp"

namespace dgprobe::sweeps {
namespace {

/// GELU is x·gate.
struct Gate {
  float value;
  float slope;
};

/// The normal distribution function, within 10⁻⁷ (Abramowitz and Stegun, 26.2.17).
[[gnu::always_inline]] inline Gate normal_gate(float x) {
  constexpr float kPeak = std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>;
  const float density = kPeak * exponential(-x * x / 2);
  const float t = 1 / (1 + (0.2316419F * std::abs(x)));
  float sum = 1.330274429F;
  for (const float coefficient : {-1.821255978F, 1.781477937F, -0.356563782F, 0.319381530F})
    sum = (sum * t) + coefficient;
  const float tail = density * sum * t;
  return {.value = x < 0 ? tail : 1 - tail, .slope = density};
}

[[gnu::always_inline]] inline Gate tanh_gate(float x) {
  constexpr float kGain = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  constexpr float kCubic = 0.044715F;
  const float gate = logistic(kGain * x * (1 + (kCubic * x * x)));
  return {.value = gate, .slope = gate * (1 - gate) * kGain * (1 + (3 * kCubic * x * x))};
}

template <bool kByTanh, bool kWithSlope>
[[gnu::always_inline]] inline void gated(const float* x, float* y, float* slope, int64_t n) {
#pragma omp simd
  for (int64_t i = 0; i < n; ++i) {
    const float value = x[i];
    const auto [gate, change] = kByTanh ? tanh_gate(value) : normal_gate(value);
    y[i] = value * gate;
    if constexpr (kWithSlope) slope[i] = gate + (value * change);
  }
}

/// The Jacobian is diag(scale)·N, and N is symmetric.
template <bool kTransposed>
[[gnu::always_inline]] inline void differentiated(const Normalised& row, const float* v, float* y) {
  const float mean = row.moments.mean;
  const float r = row.moments.r;
  float sum = 0;
  float along = 0;
#pragma omp simd reduction(+ : sum, along)
  for (int64_t i = 0; i < row.n; ++i) {
    const float w = kTransposed ? v[i] * row.scale[i] : v[i];
    sum += w;
    along += w * (row.x[i] - mean);
  }
  const float level = row.centres ? sum / static_cast<float>(row.n) : 0;
  const float tilt = along * r * r / static_cast<float>(row.n);
#pragma omp simd
  for (int64_t i = 0; i < row.n; ++i) {
    const float w = kTransposed ? v[i] * row.scale[i] : v[i];
    y[i] = (w - level - ((row.x[i] - mean) * tilt)) * (kTransposed ? r : r * row.scale[i]);
  }
}

}  // namespace

FOR_EACH_ISA void softmax(float* x, int64_t n) {
  float top = x[0];
#pragma omp simd reduction(max : top)
  for (int64_t i = 0; i < n; ++i) top = x[i] > top ? x[i] : top;
  if (std::isinf(top) && top < 0) {  // a query that may see no key
    std::fill_n(x, n, 0);
    return;
  }
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < n; ++i) {
    x[i] = exponential(x[i] - top);
    sum += x[i];
  }
  const float share = 1 / sum;
  for (int64_t i = 0; i < n; ++i) x[i] *= share;
}

FOR_EACH_ISA void through_softmax(const float* p, float* change, int64_t n) {
  float mean = 0;
#pragma omp simd reduction(+ : mean)
  for (int64_t i = 0; i < n; ++i) mean += p[i] * change[i];
#pragma omp simd
  for (int64_t i = 0; i < n; ++i) change[i] = p[i] * (change[i] - mean);
}

FOR_EACH_ISA void gelu(const float* x, float* y, float* slope, int64_t n, bool by_tanh) {
  if (slope == nullptr) {
    by_tanh ? gated<true, false>(x, y, slope, n) : gated<false, false>(x, y, slope, n);
  } else {
    by_tanh ? gated<true, true>(x, y, slope, n) : gated<false, true>(x, y, slope, n);
  }
}

FOR_EACH_ISA Moments moments(const float* x, int64_t n, bool centres, float epsilon) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < n; ++i) sum += x[i];
  const float mean = centres ? sum / static_cast<float>(n) : 0;
  float squares = 0;
#pragma omp simd reduction(+ : squares)
  for (int64_t i = 0; i < n; ++i) squares += (x[i] - mean) * (x[i] - mean);
  return {.mean = mean, .r = 1 / std::sqrt((squares / static_cast<float>(n)) + epsilon)};
}

FOR_EACH_ISA void apply(Normalised row, const float* shift, float* y) {
#pragma omp simd
  for (int64_t i = 0; i < row.n; ++i)
    y[i] = ((row.x[i] - row.moments.mean) * row.moments.r * row.scale[i]) + shift[i];
}

FOR_EACH_ISA void differentiate(Normalised row, const float* v, bool transposed, float* y) {
  transposed ? differentiated<true>(row, v, y) : differentiated<false>(row, v, y);
}

}  // namespace dgprobe::sweeps
