#pragma once

#include <functional>

#include "stages/lib/network/layer.hpp"

namespace dgprobe {

/// A map without weights that is linear up to a constant offset, given with its transpose.
class Rearrange final : public Layer {
 public:
  using Map = std::function<Tensor(const Tensor&)>;
  struct Maps {
    Map apply;
    Map transpose;
    double offset = 0;
  };

  explicit Rearrange(Maps maps) : maps_(std::move(maps)) {}

  /// Flat [B, C·H·W] vectors to [B, H, W, C] images.
  static Maps to_image(int64_t channels, int64_t height, int64_t width);
  /// Flat [B, N·C] vectors to [B, N, C] clouds.
  static Maps to_cloud(int64_t channels);
  /// For the two above, which only move values, the transpose is the inverse.
  static Maps inverse(const Maps& maps) {
    return {.apply = maps.transpose, .transpose = maps.apply};
  }
  /// Doubles an image's height and width by repeating its pixels.
  static Maps upsample();
  /// Halves them, by the mean of each four pixels.
  static Maps downsample();
  /// Keeps the channels from `first` up to `end`. It is for constants, and so has no transpose.
  static Maps channels(int64_t first, int64_t end);
  static Maps scale(double factor, double offset);

  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;

 private:
  Maps maps_;
};

/// Joins two inputs along the channels.
class Concatenate final : public Layer {
 public:
  explicit Concatenate(int64_t first_channels) : first_channels_(first_channels) {}

  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;

 private:
  int64_t first_channels_;
};

}  // namespace dgprobe
