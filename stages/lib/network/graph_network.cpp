#include "stages/lib/network/graph_network.hpp"

namespace dgprobe {
namespace {

class TapedJacobian final : public Jacobian {
 public:
  TapedJacobian(const LayerGraph& graph, const Tensor& x, const Tensor& context)
      : graph_(graph), output_(graph.forward(x, context, &tape_)) {}

  [[nodiscard]] Tensor output() const override { return output_; }
  [[nodiscard]] Tensor tangent(const Tensor& v) const override { return graph_.tangent(tape_, v); }
  [[nodiscard]] Tensor adjoint(const Tensor& u) const override { return graph_.adjoint(tape_, u); }

 private:
  const LayerGraph& graph_;
  LayerGraph::Tape tape_;
  Tensor output_;
};

}  // namespace

Tensor GraphNetwork::forward(const Tensor& x, int64_t t) const {
  return graph_->forward(x, context_(t).to(traits.device));
}

std::unique_ptr<Jacobian> GraphNetwork::linearize(const Tensor& x, int64_t t) const {
  return std::make_unique<TapedJacobian>(*graph_, x, context_(t).to(traits.device));
}

}  // namespace dgprobe
