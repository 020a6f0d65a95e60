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
  /// [B, 1, C, H, W] to [B, H, W, C], as a view. `shape` is [1, C, H, W], and may have any number
  /// of axes for the pixels.
  static Maps channels_last(const std::vector<int64_t>& shape);
  /// Flat [B, N·C] vectors to [B, N, C] clouds.
  static Maps to_cloud(int64_t channels);
  /// For a map that only moves values, it is the inverse.
  static Maps transposed(const Maps& maps) {
    return {.apply = maps.transpose, .transpose = maps.apply};
  }
  /// Doubles an image's height and width by repeating its pixels.
  static Maps upsample();
  /// Halves them, by the mean of each four pixels.
  static Maps downsample();
  /// Keeps the channels from `first` up to `end`. It is for constants, and so has no transpose.
  static Maps channels(int64_t first, int64_t end);
  /// These four leave the batch axis first, and do not count it.
  static Maps reshape(const std::vector<int64_t>& from, const std::vector<int64_t>& to);
  static Maps permute(const std::vector<int64_t>& order);
  /// Repeats the values along each axis that has length 1 in `from`.
  static Maps expand(const std::vector<int64_t>& from, const std::vector<int64_t>& to);
  /// Keeps `length` values from `first`, of the `whole` that the axis has.
  static Maps narrow(int64_t axis, int64_t first, int64_t length, int64_t whole);
  static Maps scale(double factor, double offset);

  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;

 private:
  Maps maps_;
};

/// Joins its inputs along an axis, on which they have these lengths.
class Concatenate final : public Layer {
 public:
  explicit Concatenate(std::vector<int64_t> lengths, int64_t axis = -1)
      : lengths_(std::move(lengths)), axis_(axis) {}

  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;

 private:
  std::vector<int64_t> lengths_;
  int64_t axis_;
};

/// Its second input, a constant, once for each item of its first. That lets a constant stand where
/// a layer takes only what varies.
class Repeat final : public Layer {
 public:
  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;
};

}  // namespace dgprobe
