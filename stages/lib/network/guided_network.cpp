#include "stages/lib/network/guided_network.hpp"

namespace dgprobe {
namespace {

class GuidedJacobian final : public Jacobian {
 public:
  GuidedJacobian(std::unique_ptr<Jacobian> with, std::unique_ptr<Jacobian> without, double w)
      : with_(std::move(with)), without_(std::move(without)), w_(w) {}

  [[nodiscard]] Tensor output() const override {
    return with_->output().lerp(without_->output(), -w_);
  }
  [[nodiscard]] Tensor tangent(const Tensor& v) const override {
    return with_->tangent(v).lerp(without_->tangent(v), -w_);
  }
  [[nodiscard]] Tensor adjoint(const Tensor& u) const override {
    return with_->adjoint(u).lerp(without_->adjoint(u), -w_);
  }

 private:
  std::unique_ptr<Jacobian> with_;
  std::unique_ptr<Jacobian> without_;
  double w_;
};

Network::Traits twice(Network::Traits traits) {
  traits.branches *= 2;
  return traits;
}

class GuidedNetwork final : public Network {
 public:
  GuidedNetwork(std::shared_ptr<const Network> with, std::shared_ptr<const Network> without,
                double w)
      : Network(twice(with->traits)), with_(std::move(with)), without_(std::move(without)), w_(w) {}

  [[nodiscard]] Tensor forward(const Tensor& x, double t) const override {
    return with_->forward(x, t).lerp(without_->forward(x, t), -w_);
  }
  [[nodiscard]] std::unique_ptr<Jacobian> linearize(const Tensor& x, double t) const override {
    return std::make_unique<GuidedJacobian>(with_->linearize(x, t), without_->linearize(x, t), w_);
  }

 private:
  std::shared_ptr<const Network> with_;
  std::shared_ptr<const Network> without_;
  double w_;
};

}  // namespace

std::shared_ptr<const Network> guided_network(std::shared_ptr<const Network> conditional,
                                              std::shared_ptr<const Network> unconditional,
                                              double w) {
  return std::make_shared<GuidedNetwork>(std::move(conditional), std::move(unconditional), w);
}

}  // namespace dgprobe
