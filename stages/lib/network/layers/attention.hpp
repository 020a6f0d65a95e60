#pragma once

#include "stages/lib/network/layer.hpp"

namespace dgprobe {

/// softmax(scale·QKᵀ + mask)·V for each head. The inputs are Q, K and V as [B, positions…, C], and
/// perhaps a constant mask that broadcasts to [1, heads, queries, keys].
///
/// A small softmax is saved. A large one is never whole in memory: each pass works it out again,
/// for one head and some queries at a time.
class Attention final : public Layer {
 public:
  struct Options {
    int64_t heads = 1;
    double scale = 0;  ///< 0 for 1/√(C/heads).
    /// K and V are constants with a batch of 1, as they are for a prompt.
    bool constant_keys = false;
  };

  explicit Attention(Options options) : options_(options) {}

  [[nodiscard]] Tensor forward(const Tensors& inputs, Tensors* saved) const override;
  [[nodiscard]] Tensor tangent(const Tensors& tangents, const Tensors& saved) const override;
  [[nodiscard]] Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const override;

 private:
  /// [B, …, C] to [B, heads, positions, c].
  [[nodiscard]] Tensor split_heads(const Tensor& x) const;

  Options options_;
};

}  // namespace dgprobe
