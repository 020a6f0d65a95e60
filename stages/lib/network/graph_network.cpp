#include "stages/lib/network/graph_network.hpp"

namespace dgprobe {
namespace {

class TapedJacobian final : public Jacobian {
 public:
  TapedJacobian(const LayerGraph& graph, const Tensor& x, const Tensors& constants)
      : graph_(graph), output_(graph.forward(x, constants, &tape_)) {}

  [[nodiscard]] Tensor output() const override { return output_; }
  [[nodiscard]] Tensor tangent(const Tensor& v) const override { return graph_.tangent(tape_, v); }
  [[nodiscard]] Tensor adjoint(const Tensor& u) const override { return graph_.adjoint(tape_, u); }

 private:
  const LayerGraph& graph_;
  LayerGraph::Tape tape_;
  Tensor output_;
};

}  // namespace

const Tensors& GraphNetwork::constants_at(double t) const {
  if (constants_t_ == t) return constants_;
  Tensors contexts = context_(t);
  for (Tensor& context : contexts) context = context.to(traits.device);
  constants_ = graph_->constants(contexts);
  constants_t_ = t;
  return constants_;
}

Tensor GraphNetwork::forward(const Tensor& x, double t) const {
  return graph_->forward(x, constants_at(t));
}

std::unique_ptr<Jacobian> GraphNetwork::linearize(const Tensor& x, double t) const {
  return std::make_unique<TapedJacobian>(*graph_, x, constants_at(t));
}

}  // namespace dgprobe
