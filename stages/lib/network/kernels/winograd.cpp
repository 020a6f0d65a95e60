#include "stages/lib/network/kernels/winograd.hpp"

#include <ATen/Parallel.h>
#include <ATen/Version.h>

#include <algorithm>
#include <stdexcept>

#include "stages/lib/network/kernels/parallel.hpp"
#include "stages/lib/network/kernels/winograd_tiles.hpp"

namespace dgprobe {
namespace {

using namespace winograd;

/// V and M for this many groups of tiles stay near the core, while U streams past them.
constexpr int64_t kBlockGroups = 4;

thread_local int bf16_scopes = 0;

/// As LibTorch chooses, so that ATEN_CPU_CAPABILITY narrows both. All are null without AVX2.
const Kernels& single_precision() {
  static const Kernels chosen = [] {
    if (at::get_cpu_capability() == "AVX512") return kernels<Isa::avx512>();
    if (at::get_cpu_capability() == "AVX2") return kernels<Isa::avx2>();
    return Kernels{};
  }();
  return chosen;
}

enum Buffer : std::uint8_t { kU, kV, kM, kTransposed };

/// This thread's, with room for 36 planes and for what the kernels prefetch beyond them.
float* scratch(Buffer which, int64_t stride) {
  thread_local std::array<Tensor, 4> buffers;
  Tensor& buffer = buffers.at(which);
  if (!buffer.defined() || buffer.numel() < (kPlanes + 1) * stride) {
    buffer.reset();
    buffer = at::empty((kPlanes + 1) * stride);
  }
  return buffer.data_ptr<float>();
}

/// [outputs, inputs, 3, 3] as [panels, inputs, 3, 3, panel], with zeros to fill the last panel.
Tensor in_panels(const Tensor& weight, int64_t panel) {
  const int64_t missing = -weight.size(0) & (panel - 1);
  return (missing == 0 ? weight : at::constant_pad_nd(weight.flatten(1), {0, 0, 0, missing}))
      .reshape({-1, panel, weight.size(1), 3, 3})
      .permute({0, 2, 3, 4, 1})
      .contiguous();
}

/// A convolution's weights in panels, and the way that they are used.
struct Filter {
  const Tensor& panels;
  bool transposed;
};

/// Some of the tiles of one call. Of the two operands, the smaller is transformed whole and the
/// other piece by piece.
class Convolution {
 public:
  Convolution(const Kernels& kernels, const Tensor& x, Filter filter, const Target& target,
              Tiles tiles)
      : kernels_(kernels),
        x_(x.const_data_ptr<float>()),
        shape_{.height = x.size(1), .width = x.size(2), .channels = x.size(3)},
        weights_(filter.panels.const_data_ptr<float>()),
        transposed_(filter.transposed),
        panels_(divided_up(target.shape.channels, kernels.panel)),
        first_(tiles.first),
        tiles_(tiles.count),
        block_(kBlockGroups * kernels_.rows),
        u_stride_(plane_stride(shape_.channels, kernels_.panel)),
        target_(target) {}

  void run() const { 2 * tiles_ <= target_.shape.channels ? by_panels() : by_blocks(); }

 private:
  void by_panels() const {
    const int64_t groups = divided_up(tiles_, kernels_.rows);
    const int64_t stride = plane_stride(groups * kernels_.rows, shape_.channels);
    float* v = scratch(kV, stride);
    in_parallel(groups, [&](int64_t group) {
      kernels_.transform_input(x_, shape_, piece(group, kernels_.rows),
                               v + (group * kernels_.rows * shape_.channels), stride);
    });
    in_parallel(panels_, [&](int64_t panel) {
      float* u = scratch(kU, u_stride_);
      transform_weights(panel, u);
      for (int64_t i = 0; i < divided_up(tiles_, block_); ++i)
        multiply(v + (i * block_ * shape_.channels), stride, u, piece(i, block_), panel);
    });
  }

  void by_blocks() const {
    float* u = scratch(kU, panels_ * u_stride_);
    const auto u_of = [&](int64_t panel) { return u + (panel * kPlanes * u_stride_); };
    in_parallel(panels_, [&](int64_t panel) { transform_weights(panel, u_of(panel)); });
    const int64_t stride = plane_stride(block_, shape_.channels);
    in_parallel(divided_up(tiles_, block_), [&](int64_t i) {
      float* v = scratch(kV, stride);
      kernels_.transform_input(x_, shape_, piece(i, block_), v, stride);
      for (int64_t panel = 0; panel < panels_; ++panel)
        multiply(v, stride, u_of(panel), piece(i, block_), panel);
    });
  }

  [[nodiscard]] Tiles piece(int64_t i, int64_t size) const {
    return {.first = first_ + (i * size), .count = std::min(size, tiles_ - (i * size))};
  }

  void transform_weights(int64_t panel, float* u) const {
    const int64_t floats = shape_.channels * 9 * kernels_.panel;
    float* turned = transposed_ ? scratch(kTransposed, divided_up(floats, kPlanes)) : nullptr;
    if (transposed_)
      kernels_.transpose_weights(weights_, target_.shape.channels, shape_.channels, panel, turned);
    kernels_.transform_weights(transposed_ ? turned : weights_ + (panel * floats), shape_.channels,
                               u);
  }

  void multiply(const float* v, int64_t stride, const float* u, Tiles tiles, int64_t panel) const {
    kernels_.multiply(v, stride, u, shape_.channels, tiles, panel * kernels_.panel,
                      scratch(kM, plane_stride(block_, kernels_.panel)), target_);
  }

  Kernels kernels_;
  const float* x_;
  Images shape_;
  const float* weights_;
  bool transposed_;
  int64_t panels_;
  int64_t first_;
  int64_t tiles_;
  int64_t block_;
  int64_t u_stride_;
  Target target_;
};

Tensor convolve(const Tensor& x, Filter filter, int64_t channels, const Tensor& bias,
                const Tensor& residual) {
  Tensor y = at::empty({x.size(0), x.size(1), x.size(2), channels});
  const Target target{.shape = {.height = x.size(1), .width = x.size(2), .channels = channels},
                      .values = y.data_ptr<float>(),
                      .bias = bias.defined() ? bias.const_data_ptr<float>() : nullptr,
                      .residual = residual.defined() ? residual.const_data_ptr<float>() : nullptr};
  const Kernels chosen = bf16_scopes > 0 ? kernels<Isa::avx512_bf16>() : single_precision();
  const Tensor input = x.contiguous();
  const int64_t tiles = x.size(0) * divided_up(x.size(1), kTile) * divided_up(x.size(2), kTile);
  // With enough tiles, each thread transforms the weights for itself. That is quicker than reading
  // what another core wrote.
  const int64_t threads = at::get_num_threads();
  const int64_t parts = tiles >= threads * kBlockGroups * chosen.rows ? threads : 1;
  in_parallel(parts, [&](int64_t part) {
    const int64_t first = tiles * part / parts;
    Convolution(chosen, input, filter, target,
                {.first = first, .count = (tiles * (part + 1) / parts) - first})
        .run();
  });
  return y;
}

/// The weights are laid out when first used, and then the original is let go.
class WinogradConvolver final : public Convolver {
 public:
  WinogradConvolver(Tensor weight, int64_t panel)
      : outputs_(weight.size(0)), panel_(panel), original_(std::move(weight)) {}

  Tensor apply(const Tensor& x, const Tensor& bias, const Tensor& residual) override {
    return convolve(x, {.panels = panels(), .transposed = false}, outputs_, bias, residual);
  }

  Tensor apply_transposed(const Tensor& u) override {
    return convolve(u, {.panels = panels(), .transposed = true}, panels().size(1), {}, {});
  }

 private:
  const Tensor& panels() {
    if (!panels_.defined()) panels_ = in_panels(std::exchange(original_, {}), panel_);
    return panels_;
  }

  int64_t outputs_;
  int64_t panel_;
  Tensor original_;
  Tensor panels_;
};

}  // namespace

std::unique_ptr<Convolver> make_winograd_convolver(const Tensor& weight, Window window) {
  const int64_t panel = single_precision().panel;
  const bool fits = weight.dim() == 4 && weight.size(2) == 3 && window.stride == 1 &&
                    weight.size(0) % kChannelStep == 0 && weight.size(1) % kChannelStep == 0;
  if (panel == 0 || !fits) return nullptr;
  return std::make_unique<WinogradConvolver>(weight, panel);
}

Bf16Products::Bf16Products() {
  if (at::get_cpu_capability() != "AVX512" || !__builtin_cpu_supports("avx512bf16"))
    throw std::invalid_argument("products in bf16 need a processor with AVX512-BF16");
  ++bf16_scopes;
}

Bf16Products::~Bf16Products() { --bf16_scopes; }

}  // namespace dgprobe
