#pragma once

#include <vector>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

using Tensors = std::vector<Tensor>;

/// One kind of operation, with its two derivatives. The first axis is the batch and the last is the
/// channels. The derivatives take a batch of any size if the forward pass had one point, and
/// otherwise one vector for each point.
class Layer {
 public:
  Layer() = default;
  Layer(const Layer&) = delete;
  Layer& operator=(const Layer&) = delete;
  virtual ~Layer() = default;

  /// Unless `saved` is null, it receives what the derivatives need.
  [[nodiscard]] virtual Tensor forward(const Tensors& inputs, Tensors* saved) const = 0;
  /// Takes the tangent of each input that depends on the network's input. Those come first.
  [[nodiscard]] virtual Tensor tangent(const Tensors& tangents, const Tensors& saved) const = 0;
  /// Returns the cotangents of the same inputs. One that is zero may be undefined.
  [[nodiscard]] virtual Tensors adjoint(const Tensor& cotangent, const Tensors& saved) const = 0;
};

}  // namespace dgprobe
