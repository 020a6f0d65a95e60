#include "stages/lib/network/autograd_network.hpp"

#include <torch/csrc/autograd/autograd.h>

#include "stages/lib/network/passes.hpp"

namespace dgprobe {
namespace {

/// Zero if `output` does not depend on `input`.
Tensor pull_back(const Tensor& output, const Tensor& input, const Tensor& cotangent, bool record) {
  Tensor result;
  if (output.requires_grad()) {
    result = torch::autograd::grad({output}, {input}, {cotangent}, /*retain_graph=*/true, record,
                                   /*allow_unused=*/true)[0];
  }
  return result.defined() ? result : at::zeros_like(input);
}

class RecordedJacobian final : public Jacobian {
 public:
  RecordedJacobian(const AutogradNetwork::Function& function, Tensor x, int64_t t)
      : function_(function),
        x_(std::move(x)),
        t_(t),
        output_(recording(x_.size(0)).output.detach()) {}

  [[nodiscard]] Tensor output() const override { return output_; }

  [[nodiscard]] Tensor tangent(const Tensor& v) const override {
    Recording& graph = recording(v.size(0));
    if (!graph.pulled_back.defined()) {
      const at::AutoGradMode record(true);
      graph.cotangent = at::zeros_like(graph.output).requires_grad_();
      graph.pulled_back = pull_back(graph.output, graph.input, graph.cotangent, true);
    }
    return pull_back(graph.pulled_back, graph.cotangent, v, false);
  }

  [[nodiscard]] Tensor adjoint(const Tensor& u) const override {
    const Recording& graph = recording(u.size(0));
    return pull_back(graph.output, graph.input, u, false);
  }

 private:
  struct Recording {
    Tensor input;
    Tensor output;
    Tensor cotangent;
    Tensor pulled_back;
  };

  /// Autograd does not broadcast, so k vectors need a graph of k copies of the point. The caller
  /// counts the first forward pass, but cannot see the others.
  Recording& recording(int64_t batch) const {
    if (!recording_.input.defined() || recording_.input.size(0) != batch) {
      if (recording_.input.defined()) passes().forward += batch;
      const at::AutoGradMode record(true);
      recording_ = {};
      recording_.input = x_.expand({batch, -1}).clone().requires_grad_();
      recording_.output = function_(recording_.input, t_);
    }
    return recording_;
  }

  const AutogradNetwork::Function& function_;
  Tensor x_;
  int64_t t_;
  mutable Recording recording_;
  Tensor output_;
};

}  // namespace

Tensor AutogradNetwork::forward(const Tensor& x, int64_t t) const {
  const at::NoGradGuard unrecorded;
  return function_(x, t);
}

std::unique_ptr<Jacobian> AutogradNetwork::linearize(const Tensor& x, int64_t t) const {
  return std::make_unique<RecordedJacobian>(function_, x, t);
}

}  // namespace dgprobe
