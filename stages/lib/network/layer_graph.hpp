#pragma once

#include <memory>
#include <vector>

#include "stages/lib/network/layer.hpp"

namespace dgprobe {

/// An architecture, described once. Training, the forward pass and both derivatives read it.
///
/// Its inputs are x, and contexts such as the timestep. What follows from the contexts alone is
/// constant, so the derivative passes skip it. The last layer gives the output.
class LayerGraph {
 public:
  using Value = size_t;
  static constexpr Value kInput = 0;
  static constexpr Value kContext = 1;

  /// What each layer saved in one forward pass.
  using Tape = std::vector<Tensors>;

  template <class Kind, class... Arguments>
  Value add(std::vector<Value> inputs, Arguments&&... arguments) {
    return append(std::make_unique<Kind>(std::forward<Arguments>(arguments)...), std::move(inputs));
  }

  /// Another context, after `kContext`.
  Value add_context() { return append(nullptr, {}); }

  /// The values that follow from the contexts alone. One result serves any number of passes.
  [[nodiscard]] Tensors constants(const Tensors& contexts) const;

  /// `values` starts as the constants.
  [[nodiscard]] Tensor forward(const Tensor& x, Tensors values, Tape* tape = nullptr) const;

  [[nodiscard]] Tensor forward(const Tensor& x, const Tensor& context) const {
    return forward(x, constants({context}));
  }
  /// Jv, and Jᵀu, at the point of the tape. Neither runs the network again.
  [[nodiscard]] Tensor tangent(const Tape& tape, const Tensor& v) const;
  [[nodiscard]] Tensor adjoint(const Tape& tape, const Tensor& u) const;

 private:
  struct Node {
    std::unique_ptr<Layer> layer;
    std::vector<Value> inputs;
    size_t varying_inputs = 0;
    Value last_use = 0;
  };

  Value append(std::unique_ptr<Layer> layer, std::vector<Value> inputs);
  [[nodiscard]] bool varies(Value value) const;
  /// The first `count` inputs of a node. Those that nothing later reads are released.
  Tensors take_inputs(Value node, size_t count, Tensors& values) const;

  std::vector<Node> nodes_ = std::vector<Node>(kContext + 1);
};

}  // namespace dgprobe
