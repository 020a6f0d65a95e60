#pragma once

#include <functional>

#include "stages/lib/network/network.hpp"

namespace dgprobe {

/// One backward pass, which keeps the graph. It is zero for an input that no output depends on.
std::vector<Tensor> pull_back(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
                              const std::vector<Tensor>& cotangents, bool record);

/// While one of these lives, LibTorch does not fuse attention, which it could not then
/// differentiate twice.
class PlainAttention {
 public:
  PlainAttention() { allow_fused(false); }
  PlainAttention(const PlainAttention&) = delete;
  PlainAttention& operator=(const PlainAttention&) = delete;
  ~PlainAttention() { allow_fused(true); }

 private:
  static void allow_fused(bool allowed) {
    at::globalContext().setSDPUseFlash(allowed);
    at::globalContext().setSDPUseMemEfficient(allowed);
    at::globalContext().setSDPUseCuDNN(allowed);
  }
};

/// Any function that LibTorch can differentiate twice. The adjoint is a backward pass over the
/// retained graph. That pass is linear in its cotangent, and so its own adjoint is the tangent.
/// When the number of vectors changes, the function runs again, and that is added to `passes()`.
class AutogradNetwork final : public Network {
 public:
  using Function = std::function<Tensor(const Tensor&, double)>;

  AutogradNetwork(Function function, Traits network_traits)
      : Network(network_traits), function_(std::move(function)) {}

  [[nodiscard]] Tensor forward(const Tensor& x, double t) const override;
  [[nodiscard]] std::unique_ptr<Jacobian> linearize(const Tensor& x, double t) const override;

 private:
  Function function_;
};

}  // namespace dgprobe
