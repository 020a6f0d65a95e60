// For plain loops that the compiler vectorises.
#pragma once

#include <initializer_list>
#include <cstdint>

/// One build runs on any x86-64 processor: the loader picks the widest version that it supports.
#define FOR_EACH_ISA __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))

namespace dgprobe {

/// 1/(1 + e⁻ʸ) to within rounding. With e⁻ʸ = 2ⁿ·eʳ and |r| ≤ ln 2/2, eʳ is its Taylor polynomial.
[[gnu::always_inline]] inline float logistic(float y) {
  constexpr float kLimit = 80;
  /// Adding this rounds to a whole number, and leaves that in the lowest bits.
  constexpr float kRounder = 0x1.8p23F;
  const float low = y < -kLimit ? -kLimit : y;
  const float x = low > kLimit ? -kLimit : -low;
  const float shifted = (x * 1.44269504F) + kRounder;
  const float n = shifted - kRounder;
  const float r = x - (n * 0.693359375F) + (n * 2.12194440e-4F);
  float sum = 1.0F / 720;
  for (const float coefficient : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    sum = (sum * r) + coefficient;
  const auto power = __builtin_bit_cast(float, (__builtin_bit_cast(uint32_t, shifted) + 127) << 23U);
  return 1 / (1 + (sum * power));
}

}  // namespace dgprobe
