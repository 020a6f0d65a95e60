// Functions of one number that a compiler can vectorise, and the means to build a loop over them
// for each instruction set. The loader picks the widest version that the processor supports.
#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>

#define FOR_EACH_ISA __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))

namespace dgprobe::sweeps {

/// eʸ to within rounding, for |y| ≤ 80; beyond that it is level. With eʸ = 2ⁿ·eʳ and |r| ≤ ln 2/2,
/// eʳ is its Taylor polynomial.
[[gnu::always_inline]] inline float exponential(float y) {
  constexpr float kLimit = 80;
  // Adding this rounds to a whole number, and leaves that in the lowest bits.
  constexpr float kRounder = 0x1.8p23F;
  const float low = y < -kLimit ? -kLimit : y;
  const float x = low > kLimit ? kLimit : low;
  const float shifted = (x * 1.44269504F) + kRounder;  // NOLINT(modernize-use-std-numbers)
  const float n = shifted - kRounder;
  const float r =
      x - (n * 0.693359375F) + (n * 2.12194440e-4F);  // NOLINT(modernize-use-std-numbers)
  float sum = 1.0F / 720;
  for (const float coefficient : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    sum = (sum * r) + coefficient;
  return sum * std::bit_cast<float>((std::bit_cast<uint32_t>(shifted) + 127) << 23U);
}

[[gnu::always_inline]] inline float logistic(float y) { return 1 / (1 + exponential(-y)); }

}  // namespace dgprobe::sweeps
