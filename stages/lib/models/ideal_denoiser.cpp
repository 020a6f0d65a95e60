#include "stages/lib/models/ideal_denoiser.hpp"

#include <cmath>

#include "stages/lib/network/autograd_network.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kBatchValues = 1 << 18;

/// In a flat's own coordinates, its noised law is N(0, diag(variance)), with a² + σ² = 1 along it
/// and σ² across. So ε = σ·y/variance there, and the mixture weights that by each posterior.
Tensor noise_of_flats(const Manifold& manifold, const Tensor& x, double a, double sigma) {
  std::vector<Tensor> noises;
  std::vector<Tensor> log_densities;
  for (int64_t k = 0; k < manifold.centres.size(0); ++k) {
    const Tensor variance = at::full({x.size(1)}, sigma * sigma, x.options());
    variance.slice(0, 0, manifold.spec.dimensions[static_cast<size_t>(k)]).fill_(1);
    const Tensor y = manifold.to_piece(k, x - a * manifold.centres[k]);
    noises.push_back(manifold.from_piece(k, y * (sigma / variance)));
    if (manifold.centres.size(0) == 1) return noises.front();
    log_densities.push_back(-((y * y / variance).sum(1) + variance.log().sum()) / 2);
  }
  return (at::softmax(at::stack(log_densities), 0).unsqueeze(2) * at::stack(noises)).sum(0);
}

/// I_ν(x)/(x·I_{ν−1}(x)), by Perron's continued fraction, which converges quickly for every x.
Tensor bessel_ratio_over_x(double nu, const Tensor& x) {
  constexpr int kTerms = 48;
  Tensor tail = at::zeros_like(x);
  for (int k = kTerms; k > 0; --k) tail = ((2 * (nu + k)) - 1) * x / ((2 * nu) + k + 2 * x - tail);
  return 1 / (2 * nu + x - tail);
}

/// Given y in the sphere's span, x₀ has a von Mises–Fisher law of concentration κ = a·R·‖y‖/σ², and
/// so the mean R·I_{p/2}(κ)/I_{p/2−1}(κ) along y, in p = d + 1 coordinates.
Tensor noise_of_sphere(const Manifold& manifold, const Tensor& x, double a, double sigma) {
  const int64_t p = manifold.spec.dimensions.front() + 1;
  const double rate = a * std::sqrt(p) / (sigma * sigma);
  const Tensor centred = x - a * manifold.centres[0];
  const Tensor y = manifold.to_piece(0, centred).slice(1, 0, p);
  const Tensor mean = std::sqrt(p) * rate * y *
                      bessel_ratio_over_x(static_cast<double>(p) / 2, rate * y.norm(2, 1, true));
  return (centred - a * manifold.from_piece(0, at::constant_pad_nd(mean, {0, x.size(1) - p}))) /
         sigma;
}

}  // namespace

bool has_ideal_denoiser(const ManifoldSpec& spec) {
  return spec.kind == ManifoldSpec::Kind::gaussian ||
         (spec.kind == ManifoldSpec::Kind::sphere && spec.dimensions.size() == 1);
}

std::shared_ptr<const Network> ideal_denoiser(Manifold manifold, const Schedule& schedule,
                                              at::Device device) {
  manifold.centres = manifold.centres.to(device, at::kDouble);
  manifold.signs = manifold.signs.to(device, at::kDouble);
  const auto noise =
      manifold.spec.kind == ManifoldSpec::Kind::sphere ? noise_of_sphere : noise_of_flats;
  return std::make_shared<AutogradNetwork>(
      [=](const Tensor& x, double time) {
        const auto t = static_cast<int64_t>(time);
        return noise(manifold, x.to(at::kDouble), schedule.a(t), schedule.sigma(t)).to(at::kFloat);
      },
      Network::Traits{.device = device,
                      .batch = std::clamp<int64_t>(kBatchValues / manifold.spec.ambient, 1, 64)});
}

}  // namespace dgprobe
