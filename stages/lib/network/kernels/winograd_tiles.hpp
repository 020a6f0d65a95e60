// The inner loops of Winograd's F(4×4, 3×3) convolution (Lavin and Gray, 2016):
//
//   Y = Aᵀ[(G g Gᵀ) ⊙ (Bᵀ d B)]A
//
// takes a 6×6 patch d to a 4×4 tile Y in 36 multiplications, where the direct sum takes 144. Over
// the channels, each of the 36 *planes* is a matrix product M = V·U.
//
// winograd_tiles.cpp is compiled once for each instruction set.
#pragma once

#include <cstdint>

namespace dgprobe::winograd {

constexpr int64_t kTile = 4;
constexpr int64_t kPlanes = 36;
/// Channel counts are multiples of this.
constexpr int64_t kChannelStep = 16;

/// Channels-last images, cut into tiles that are numbered by item, row and column.
struct Images {
  int64_t height;
  int64_t width;
  int64_t channels;
};

struct Tiles {
  int64_t first;
  int64_t count;
};

/// Where the result goes, and what is added to it on the way. Both of those may be null.
struct Target {
  Images shape;
  float* values;
  const float* bias;
  const float* residual;
};

/// The floats from one plane to the next. The odd cache line keeps the planes from sharing a set.
constexpr int64_t plane_stride(int64_t rows, int64_t columns) { return (rows * columns) + 16; }

struct Kernels {
  /// The output channels that one product gives.
  int64_t panel;
  /// The tiles that it keeps in registers. V is laid out in groups of this many.
  int64_t rows;
  /// A panel's weights [inputs, 3, 3, panel] to U.
  void (*transform_weights)(const float* weights, int64_t inputs, float* u);
  /// One panel of the transposed convolution, from all the panels of `weights`. That is a
  /// convolution too, with the window turned over and the channels swapped.
  void (*transpose_weights)(const float* weights, int64_t inputs, int64_t outputs, int64_t panel,
                            float* transposed);
  /// Writes V for some tiles, with planes that are `stride` apart.
  void (*transform_input)(const float* x, Images shape, Tiles tiles, float* v, int64_t stride);
  /// Writes the tiles' output channels from `channel` on. `m` is scratch for 36 planes.
  void (*multiply)(const float* v, int64_t stride, const float* u, int64_t inputs, Tiles tiles,
                   int64_t channel, float* m, const Target& target);
};

enum class Isa : std::uint8_t { avx2, avx512, avx512_bf16 };

/// With `avx512_bf16`, V and U are rounded to bfloat16. Sums are always in single precision.
template <Isa>
Kernels kernels();

}  // namespace dgprobe::winograd
