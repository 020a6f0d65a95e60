#include "stages/lib/network/autograd_network.hpp"

#include <torch/csrc/autograd/autograd.h>

#include "stages/lib/network/passes.hpp"

namespace dgprobe {
namespace {

class RecordedJacobian final : public Jacobian {
 public:
  RecordedJacobian(const AutogradNetwork::Function& function, Tensor x, double t)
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
      graph.pulled_back = pull_back({graph.output}, {graph.input}, {graph.cotangent}, true)[0];
    }
    return pull_back({graph.pulled_back}, {graph.cotangent}, {v}, false)[0];
  }

  [[nodiscard]] Tensor adjoint(const Tensor& u) const override {
    const Recording& graph = recording(u.size(0));
    return pull_back({graph.output}, {graph.input}, {u}, false)[0];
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
      const PlainAttention plain;
      recording_ = {};
      recording_.input = x_.expand({batch, -1}).clone().requires_grad_();
      recording_.output = function_(recording_.input, t_);
    }
    return recording_;
  }

  const AutogradNetwork::Function& function_;
  Tensor x_;
  double t_;
  mutable Recording recording_;
  Tensor output_;
};

}  // namespace

std::vector<Tensor> pull_back(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
                              const std::vector<Tensor>& cotangents, bool record) {
  std::vector<Tensor> recorded;
  std::vector<Tensor> weights;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].requires_grad()) continue;
    recorded.push_back(outputs[i]);
    weights.push_back(cotangents[i]);
  }
  std::vector<Tensor> results(inputs.size());
  if (!recorded.empty()) {
    results = torch::autograd::grad(recorded, inputs, weights, /*retain_graph=*/true, record,
                                    /*allow_unused=*/true);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!results[i].defined()) results[i] = at::zeros_like(inputs[i]);
  }
  return results;
}

Tensor AutogradNetwork::forward(const Tensor& x, double t) const {
  const at::NoGradGuard unrecorded;
  return function_(x, t);
}

std::unique_ptr<Jacobian> AutogradNetwork::linearize(const Tensor& x, double t) const {
  return std::make_unique<RecordedJacobian>(function_, x, t);
}

}  // namespace dgprobe
