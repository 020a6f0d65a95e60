#include "stages/lib/models/row_network.hpp"

#include "stages/lib/network/kernels/product.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kKnots = RowNetwork::kOctaves + 1;

class RowJacobian final : public Jacobian {
 public:
  RowJacobian(const RowNetwork& network, RowNetwork::Pass pass, double a)
      : network_(network), pass_(std::move(pass)), a_(a) {}

  [[nodiscard]] Tensor output() const override { return pass_.noise; }
  [[nodiscard]] Tensor tangent(const Tensor& v) const override {
    return network_.tangent(pass_, v).div_(a_);
  }
  [[nodiscard]] Tensor adjoint(const Tensor& u) const override {
    return network_.adjoint(pass_, u).div_(a_);
  }

 private:
  const RowNetwork& network_;
  RowNetwork::Pass pass_;
  double a_;
};

class Scheduled final : public Network {
 public:
  Scheduled(RowNetwork network, Schedule schedule, at::Device device)
      : Network({.device = device, .batch = 256}),
        network_(std::move(network)),
        schedule_(std::move(schedule)) {}

  [[nodiscard]] Tensor forward(const Tensor& x, double t) const override {
    return linearize(x, t)->output();
  }

  [[nodiscard]] std::unique_ptr<Jacobian> linearize(const Tensor& x, double t) const override {
    const double a = schedule_.a(std::llround(t));
    const Tensor s = at::full({1, 1}, schedule_.sigma(std::llround(t)) / a, x.options());
    return std::make_unique<RowJacobian>(network_, network_.forward(x / a, network_.scales(s)), a);
  }

 private:
  RowNetwork network_;
  Schedule schedule_;
};

}  // namespace

RowNetwork::Layers::Layers(const Tensor& all, int64_t axes) {
  int64_t end = 0;
  const auto next = [&](int64_t rows) {
    return all.narrow(0, std::exchange(end, end + rows), rows);
  };
  first = next(axes);
  of_octaves = next(kKnots);
  for (size_t block = 0; block < kBlocks; ++block) {
    in.at(block) = next(kWidth);
    out.at(block) = next(kWidth);
  }
  last = next(axes).t();
}

RowNetwork::RowNetwork(Weights& weights, const Tensor& variances)
    : variances_(variances.to(weights.device())),
      all_layers_(
          weights
              .affine("layers",
                      {(2 * variances.size(0)) + kKnots + (2 * kWidth * int64_t{kBlocks}), kWidth},
                      false)
              .weight),
      log_gains_(weights.affine("gains", {kKnots, variances.size(0)}, false).weight),
      layers_(all_layers_.detach(), variances.size(0)) {
  if (!all_layers_.requires_grad()) return;
  // Fresh ones have the variance 1/(3·kWidth). F starts at 0, and g at 1.
  const auto set_size = [](const Tensor& matrix, double size) {
    matrix.mul_(size * std::sqrt(3.0 * kWidth / static_cast<double>(matrix.size(0))));
  };
  set_size(layers_.first, 1);
  set_size(layers_.of_octaves, 0.5);
  for (const Tensor& matrix : layers_.in) set_size(matrix, 1);
  for (const Tensor& matrix : layers_.out) set_size(matrix, 0.5);
  layers_.last.zero_();
  log_gains_.detach().zero_();
}

RowNetwork::Scales RowNetwork::scales(const Tensor& s) const {
  const Tensor octave = (s / kFinest).log2().clamp(0, kOctaves);
  const Tensor total = variances_ + (s * s);
  return {.octaves = (1 - (octave - at::arange(kOctaves + 1, s.options())).abs()).clamp_min(0),
          .input = total.mean(1, /*keepdim=*/true).rsqrt(),
          .skip = s / total,
          .output = (variances_ / total).sqrt()};
}

RowNetwork::Pass RowNetwork::forward(const Tensor& y, const Scales& at) const {
  const Layers layers = all_layers_.requires_grad() ? Layers(all_layers_, y.size(1)) : layers_;
  Tensor stream = product(y * at.input, layers.first) + product(at.octaves, layers.of_octaves);
  Tensors slopes;
  for (const auto& [in, out] : std::views::zip(layers.in, layers.out)) {
    const Tensor hidden = product(stream, in);
    slopes.push_back(at::silu_backward(at::ones_like(hidden), hidden.detach()));
    stream = stream + product(at::silu(hidden), out);
  }
  const Tensor gain = product(at.octaves, kGainRate * log_gains_).exp() * at.output;
  return {.noise = at::addcmul(y * at.skip, product(stream, layers.last), gain),
          .scales = at,
          .gain = gain,
          .slopes = slopes};
}

Tensor RowNetwork::tangent(const Pass& pass, const Tensor& v) const {
  Tensor stream = product(v * pass.scales.input, layers_.first);
  for (const auto& [in, slope, out] : std::views::zip(layers_.in, pass.slopes, layers_.out))
    stream += product(product(stream, in).mul_(slope), out);
  return product(stream, layers_.last).mul_(pass.gain).addcmul_(v, pass.scales.skip);
}

Tensor RowNetwork::adjoint(const Pass& pass, const Tensor& u) const {
  Tensor stream = product(u * pass.gain, layers_.last.t());
  for (const auto& [in, slope, out] :
       std::views::zip(layers_.in, pass.slopes, layers_.out) | std::views::reverse)
    stream += product(product(stream, out.t()).mul_(slope), in.t());
  return product(stream, layers_.first.t()).mul_(pass.scales.input).addcmul_(u, pass.scales.skip);
}

std::shared_ptr<const Network> RowNetwork::on(const Schedule& schedule) const {
  return std::make_shared<Scheduled>(*this, schedule, variances_.device());
}

}  // namespace dgprobe
