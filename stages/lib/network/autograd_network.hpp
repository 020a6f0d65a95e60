#pragma once

#include <functional>

#include "stages/lib/network/network.hpp"

namespace dgprobe {

/// Any function that LibTorch can differentiate twice. The adjoint is a backward pass over the
/// retained graph. That pass is linear in its cotangent, and so its own adjoint is the tangent.
/// When the number of vectors changes, the function runs again, and that is added to `passes()`.
class AutogradNetwork final : public Network {
 public:
  using Function = std::function<Tensor(const Tensor&, int64_t)>;

  AutogradNetwork(Function function, Traits network_traits)
      : Network(network_traits), function_(std::move(function)) {}

  [[nodiscard]] Tensor forward(const Tensor& x, int64_t t) const override;
  [[nodiscard]] std::unique_ptr<Jacobian> linearize(const Tensor& x, int64_t t) const override;

 private:
  Function function_;
};

}  // namespace dgprobe
