// Nothing here may use an inline function that other files use too: the linker could pick this
// copy, with its instructions, for all of them.

#include "stages/lib/network/kernels/winograd_tiles.hpp"

#include <immintrin.h>

#include <array>
#include <cstring>
#include <utility>

namespace dgprobe::winograd {
namespace {

#ifdef __AVX512BF16__
constexpr Isa kIsa = Isa::avx512_bf16;
#elifdef __AVX512F__
constexpr Isa kIsa = Isa::avx512;
#else
constexpr Isa kIsa = Isa::avx2;
#endif

constexpr int64_t kLanes = kIsa == Isa::avx2 ? 8 : 16;
constexpr int64_t kRows = kIsa == Isa::avx2 ? 6 : 8;
constexpr int64_t kPanel = 2 * kLanes;
/// The channels in each 32-bit word of V and U.
constexpr int64_t kPacked = kIsa == Isa::avx512_bf16 ? 2 : 1;
constexpr int64_t kWords = kLanes / kPacked;

using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));
template <size_t N>
using Vectors = std::array<Vector, N>;

Vector load(const float* from) {
  Vector value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class Value>
void store(float* to, Value value) {
  std::memcpy(to, &value, sizeof value);
}

#ifdef __AVX512BF16__
auto pack_channels(Vector channels) { return _mm512_cvtneps_pbh(channels); }
auto pack_rows(Vector even, Vector odd) {
  const __m512i zip = _mm512_set_epi16(31, 15, 30, 14, 29, 13, 28, 12, 27, 11, 26, 10, 25, 9, 24, 8,
                                       23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
  return _mm512_permutexvar_epi16(zip, reinterpret_cast<__m512i>(_mm512_cvtne2ps_pbh(odd, even)));
}
Vector multiply_add(float word, Vector weights, Vector sum) {
  return _mm512_dpbf16_ps(sum, reinterpret_cast<__m512bh>(_mm512_set1_ps(word)),
                          reinterpret_cast<__m512bh>(weights));
}
#else
Vector pack_channels(Vector channels) { return channels; }
Vector pack_rows(Vector row, Vector /*same*/) { return row; }
Vector multiply_add(float word, Vector weights, Vector sum) { return (word * weights) + sum; }
#endif

// The polynomials are evaluated at 0, ±a, ±b and ∞, with a = 1/√2 and b = √2. These round less
// than the usual ±1 and ±2, as their powers stay nearer to 1.
constexpr float kA = 0.70710678F;
constexpr float kB = 2 * kA;

/// G·g, without the interpolation's divisors, which `interpolate` applies.
Vectors<6> evaluate_filter(Vector g0, Vector g1, Vector g2) {
  const Vector even_a = g0 + (0.5F * g2);
  const Vector even_b = g0 + (2 * g2);
  return {g0, even_a + (kA * g1), even_a - (kA * g1), even_b + (kB * g1), even_b - (kB * g1), g2};
}

/// Bᵀ·d.
Vectors<6> evaluate_patch(const Vectors<6>& d) {
  const Vector even_a = d[4] - (2 * d[2]);
  const Vector odd_a = d[3] - (2 * d[1]);
  const Vector even_b = d[4] - (0.5F * d[2]);
  const Vector odd_b = d[3] - (0.5F * d[1]);
  return {d[0] + d[4] - (2.5F * d[2]), even_a + (kA * odd_a), even_a - (kA * odd_a),
          even_b + (kB * odd_b),       even_b - (kB * odd_b), d[1] + d[5] - (2.5F * d[3])};
}

/// Aᵀ·m. The divisors are 2a²(a² − b²) = −3/2 and 2b²(b² − a²) = 6.
Vectors<4> interpolate(const Vectors<6>& m) {
  const Vector even_a = (m[1] + m[2]) * (-2.0F / 3);
  const Vector odd_a = (m[1] - m[2]) * (-2 * kA / 3);
  const Vector even_b = (m[3] + m[4]) * (1.0F / 6);
  const Vector odd_b = (m[3] - m[4]) * (kB / 6);
  return {m[0] + even_a + even_b, odd_a + odd_b, (0.5F * even_a) + (2 * even_b),
          m[5] + (0.5F * odd_a) + (2 * odd_b)};
}

/// A tile's first pixel.
struct Corner {
  Corner(Images shape, int64_t tile) {
    const int64_t across = (shape.width + kTile - 1) / kTile;
    const int64_t down = (shape.height + kTile - 1) / kTile;
    x = tile % across * kTile;
    y = tile / across % down * kTile;
    offset = ((((tile / across / down * shape.height) + y) * shape.width) + x) * shape.channels;
  }
  int64_t x;
  int64_t y;
  int64_t offset;
};

/// U is [plane, word, panel].
void transform_weights(const float* weights, int64_t inputs, float* u) {
  const int64_t stride = plane_stride(inputs, kPanel);
  for (int64_t word = 0; word < inputs / kPacked; ++word) {
    for (int64_t lane = 0; lane < kPanel; lane += kLanes) {
      std::array<std::array<Vectors<6>, 3>, kPacked> columns;  // NOLINT(*-member-init)
      for (int64_t part = 0; part < kPacked; ++part) {
        for (int64_t j = 0; j < 3; ++j) {
          const float* g = weights + (((((word * kPacked) + part) * 9) + j) * kPanel) + lane;
          __builtin_prefetch(g + (72 * kPanel));
          __builtin_prefetch(g + (75 * kPanel));
          __builtin_prefetch(g + (78 * kPanel));
          columns[part][j] =
              evaluate_filter(load(g), load(g + (3 * kPanel)), load(g + (6 * kPanel)));
        }
      }
      float* to = u + (word * kPanel) + lane;
      for (int64_t i = 0; i < 6; ++i) {
        const auto row = [&](const auto& g) { return evaluate_filter(g[0][i], g[1][i], g[2][i]); };
        const Vectors<6> even = row(columns.front());
        const Vectors<6> odd = row(columns.back());
        for (int64_t j = 0; j < 6; ++j, to += stride) store(to, pack_rows(even[j], odd[j]));
      }
    }
  }
}

/// a₀ b₀ a₁ b₁ …, from lane `kFirst` on.
template <size_t kFirst, size_t... kLane>
Vector interleaved(Vector a, Vector b, std::index_sequence<kLane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (kFirst + (kLane / 2) + (kLane % 2 * kLanes))...);
}

/// Each perfect shuffle of the rows moves one bit from the row's number to the lane's.
Vectors<kLanes> transposed_block(Vectors<kLanes> rows) {
#pragma GCC unroll 4
  for (int64_t bit = 1; bit < kLanes; bit *= 2) {
    const Vectors<kLanes> before = rows;
    for (int64_t i = 0; i < kLanes / 2; ++i) {
      rows[2 * i] =
          interleaved<0>(before[i], before[i + (kLanes / 2)], std::make_index_sequence<kLanes>());
      rows[(2 * i) + 1] = interleaved<kLanes / 2>(before[i], before[i + (kLanes / 2)],
                                                  std::make_index_sequence<kLanes>());
    }
  }
  return rows;
}

void transpose_weights(const float* weights, int64_t inputs, int64_t outputs, int64_t panel,
                       float* transposed) {
  constexpr int64_t kFilter = 9 * kPanel;
  for (int64_t k = 0; k < outputs; k += kLanes) {
    for (int64_t lane = 0; lane < kPanel; lane += kLanes) {
      const int64_t c = (panel * kPanel) + lane;
      const float* from = weights + (((k / kPanel * inputs) + c) * kFilter) + (k % kPanel);
      for (int64_t tap = 0; tap < 9; ++tap) {
        Vectors<kLanes> block{};
        for (int64_t i = 0; i < kLanes && c < inputs; ++i) {
          block[i] = load(from + (i * kFilter) + (tap * kPanel));
          __builtin_prefetch(from + ((inputs + i) * kFilter) + (tap * kPanel), 0, 2);
        }
        block = transposed_block(block);
        for (int64_t i = 0; i < kLanes; ++i)
          store(transposed + ((k + i) * kFilter) + ((8 - tap) * kPanel) + lane, block[i]);
      }
    }
  }
}

template <bool kInside>
void transform_patch(const float* x, Images shape, const Corner& corner, float* v, int64_t stride) {
  for (int64_t c = 0; c < shape.channels; c += kLanes, v += kRows * kWords) {
    std::array<Vectors<6>, 6> rows;  // NOLINT(*-member-init)
    for (int64_t i = -1; i < 5; ++i) {
      Vectors<6> d{};
      for (int64_t j = -1; j < 5; ++j) {
        if (kInside || (corner.y + i >= 0 && corner.y + i < shape.height && corner.x + j >= 0 &&
                        corner.x + j < shape.width)) {
          d[j + 1] = load(x + corner.offset + (((i * shape.width) + j) * shape.channels) + c);
        }
      }
      rows[i + 1] = evaluate_patch(d);
    }
    for (int64_t j = 0; j < 6; ++j) {
      const Vectors<6> column =
          evaluate_patch({rows[0][j], rows[1][j], rows[2][j], rows[3][j], rows[4][j], rows[5][j]});
      for (int64_t i = 0; i < 6; ++i) store(v + (((6 * i) + j) * stride), pack_channels(column[i]));
    }
  }
}

/// V is [plane, group of tiles, vector of channels, tile, word], which `product` reads in order.
void transform_input(const float* x, Images shape, Tiles tiles, float* v, int64_t stride) {
  for (int64_t i = 0; i < tiles.count; ++i) {
    const Corner corner(shape, tiles.first + i);
    // NOLINTNEXTLINE(misc-const-correctness): the check cannot see through the choice below
    float* to = v + (i / kRows * kRows * shape.channels) + (i % kRows * kWords);
    const bool inside = corner.x > 0 && corner.y > 0 && corner.x + kTile < shape.width &&
                        corner.y + kTile < shape.height;
    (inside ? transform_patch<true> : transform_patch<false>)(x, shape, corner, to, stride);
  }
}

/// One plane of M for one group of tiles. Meanwhile it fetches the weights at `next`.
template <int64_t kCount>
void product(const float* v, const float* u, const float* next, int64_t inputs, float* m) {
  std::array<Vectors<2>, kCount> sums{};
  for (int64_t c = 0; c < inputs; c += kLanes, v += kRows * kWords) {
#pragma GCC unroll 2
    for (int64_t word = 0; word < kWords; ++word, u += kPanel, next += kLanes) {
      __builtin_prefetch(next, 0, 2);
      const Vector left = load(u);
      const Vector right = load(u + kLanes);
      for (int64_t row = 0; row < kCount; ++row) {
        sums[row][0] = multiply_add(v[(row * kWords) + word], left, sums[row][0]);
        sums[row][1] = multiply_add(v[(row * kWords) + word], right, sums[row][1]);
      }
    }
  }
  for (int64_t row = 0; row < kCount; ++row) {
    store(m + (row * kPanel), sums[row][0]);
    store(m + (row * kPanel) + kLanes, sums[row][1]);
  }
}

template <int64_t kMost = kRows>
void product_of(int64_t count, auto... arguments) {
  if constexpr (kMost > 1) {
    if (count < kMost) return product_of<kMost - 1>(count, arguments...);
  }
  product<kMost>(arguments...);
}

void transform_output(const float* m, int64_t stride, const Corner& corner, int64_t channel,
                      const Target& target) {
  const Images shape = target.shape;
  const Vector bias = target.bias == nullptr ? Vector{} : load(target.bias + channel);
  std::array<Vectors<4>, 6> rows;  // NOLINT(*-member-init)
  for (Vectors<4>& row : rows) {
    Vectors<6> planes;  // NOLINT(*-member-init)
    for (int64_t j = 0; j < 6; ++j, m += stride) planes[j] = load(m);
    row = interpolate(planes);
  }
  for (int64_t j = 0; j < kTile; ++j) {
    const Vectors<4> column =
        interpolate({rows[0][j], rows[1][j], rows[2][j], rows[3][j], rows[4][j], rows[5][j]});
    for (int64_t i = 0; i < kTile; ++i) {
      if (corner.y + i >= shape.height || corner.x + j >= shape.width) continue;
      const int64_t at = corner.offset + (((i * shape.width) + j) * shape.channels) + channel;
      const Vector y = column[i] + bias;
      store(target.values + at, target.residual == nullptr ? y : y + load(target.residual + at));
    }
  }
}

void multiply(const float* v, int64_t stride, const float* u, int64_t inputs, Tiles tiles,
              int64_t channel, float* m, const Target& target) {
  const int64_t m_stride = plane_stride(tiles.count, kPanel);
  const int64_t words = inputs / kPacked;
  for (int64_t plane = 0; plane < kPlanes; ++plane) {
    const float* next = u + plane_stride(inputs, kPanel);
    for (int64_t i = 0; i < tiles.count; i += kRows) {
      product_of(tiles.count - i, v + (plane * stride) + (i * inputs), u,
                 next + (i / kRows % 2 * words * kLanes), inputs,
                 m + (plane * m_stride) + (i * kPanel));
    }
    u = next;
  }
  for (int64_t i = 0; i < tiles.count; ++i) {
    const Corner corner(target.shape, tiles.first + i);
    for (int64_t lane = 0; lane < kPanel && channel + lane < target.shape.channels; lane += kLanes)
      transform_output(m + (i * kPanel) + lane, m_stride, corner, channel + lane, target);
  }
}

}  // namespace

template <>
Kernels kernels<kIsa>() {
  return {.panel = kPanel,
          .rows = kRows,
          .transform_weights = transform_weights,
          .transpose_weights = transpose_weights,
          .transform_input = transform_input,
          .multiply = multiply};
}

}  // namespace dgprobe::winograd
