#include "stages/lib/diffusion/exact.hpp"

#include <cmath>
#include <numbers>

#include "stages/lib/network/autograd_network.hpp"

namespace dgprobe {
namespace {

/// Its own inverse.
Tensor hartley(const Tensor& x) {
  const Tensor spectrum = at::view_as_real(at::fft_fft(x, std::nullopt, -1, "ortho"));
  return spectrum.select(-1, 0) - spectrum.select(-1, 1);
}

/// In a flat's own coordinates, its noised law is N(0, diag(variance)), with a²·scale² + σ² along
/// it and σ² across. So ε = σ·y/variance there, and the mixture weights that by each posterior.
Tensor ideal_noise(const ExactMixture& mixture, const Tensor& x, double a, double sigma) {
  std::vector<Tensor> noises;
  std::vector<Tensor> log_densities;
  for (int64_t k = 0; k < mixture.centres.size(0); ++k) {
    const Tensor variance = at::full({x.size(1)}, sigma * sigma, x.options());
    variance.slice(0, 0, mixture.dimensions[static_cast<size_t>(k)])
        .add_(std::pow(a * mixture.scale, 2));
    const Tensor y = hartley(mixture.signs[k] * (x - a * mixture.centres[k]));
    noises.push_back(mixture.signs[k] * hartley(y * (sigma / variance)));
    if (mixture.centres.size(0) == 1) return noises.front();
    log_densities.push_back(-((y * y / variance).sum(1) + variance.log().sum()) / 2);
  }
  return (at::softmax(at::stack(log_densities), 0).unsqueeze(2) * at::stack(noises)).sum(0);
}

}  // namespace

ExactMixture ExactMixture::draw(int64_t ambient, std::vector<int64_t> dimensions, double scale,
                                double separation, Random random) {
  const int64_t count = std::ssize(dimensions);
  const Tensor directions = random.normal(count, ambient);
  return {.dimensions = std::move(dimensions),
          .scale = scale,
          .centres = directions * (separation / std::numbers::sqrt2) / directions.norm(2, 1, true),
          .signs = random.signs(count, ambient)};
}

Tensor ExactMixture::sample(int64_t flat, Random random) const {
  const int64_t dimension = dimensions.at(static_cast<size_t>(flat));
  const Tensor y =
      at::constant_pad_nd(scale * random.normal(1, dimension), {0, centres.size(1) - dimension});
  return (centres[flat] + signs[flat] * hartley(y.to(at::kDouble))).to(at::kFloat);
}

std::shared_ptr<const Network> ExactMixture::network(const Schedule& schedule,
                                                     at::Device device) const {
  ExactMixture exact = *this;
  exact.centres = centres.to(device, at::kDouble);
  exact.signs = signs.to(device, at::kDouble);
  return std::make_shared<AutogradNetwork>(
      [exact, schedule](const Tensor& x, int64_t t) {
        return ideal_noise(exact, x.to(at::kDouble), schedule.a(t), schedule.sigma(t))
            .to(at::kFloat);
      },
      Network::Traits{.device = device});
}

}  // namespace dgprobe
