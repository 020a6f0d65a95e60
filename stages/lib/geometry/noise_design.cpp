#include "stages/lib/geometry/noise_design.hpp"

#include <bit>
#include <cmath>
#include <numbers>

namespace dgprobe {
namespace {

constexpr int64_t kVectors = NoiseDesign::kVectors;
constexpr int64_t kProbes = kVectors - 1;
/// Differences between neighbouring frequencies also hold P's own unevenness. On garments and on
/// photographs, the variance between seeds was 0.5 to 1 times what they suggest.
constexpr double kShareThatIsNoise = 0.75;

/// [8, m], without the constant column.
Tensor hadamard(const Tensor& probes) {
  static const Tensor all = [] {
    std::vector<float> signs;
    for (unsigned row = 0; row < kVectors; ++row) {
      for (unsigned column = 1; column < kVectors; ++column)
        signs.push_back(std::popcount(row & column) % 2 == 0 ? 1 : -1);
    }
    return at::tensor(signs).view({kVectors, kProbes});
  }();
  return all.slice(1, 0, probes.size(1)).to(probes.device());
}

/// As shares of √D. The mean of n·f(n) is D times that of n·f(n)/‖n‖² when ‖n‖² has a χ² law with
/// D + 2 degrees of freedom, so these stand for the eighths of that law (Wilson and Hilferty,
/// 1931). An affine denoiser then gives the same at every radius.
Tensor radii_for(int64_t dimension) {
  // The mean of a Gaussian in each of its eighths, scaled to have a variance of 1.
  static const Tensor eighths =
      at::tensor({-1.694, -0.921, -0.505, -0.163, 0.163, 0.505, 0.921, 1.694}, at::kFloat);
  const auto size = static_cast<double>(dimension);
  const double spread = 2 / (9 * (size + 2));
  return ((eighths * std::sqrt(spread) + (1 - spread)).pow(3) * ((size + 2) / size)).sqrt();
}

/// The orthonormal DCT-II, with a frequency in each row. Over three colours it gives their mean and
/// two differences.
Tensor cosines(int64_t size) {
  const auto n = static_cast<double>(size);
  const Tensor k = at::arange(size, at::kDouble);
  Tensor matrix = (k.outer(k + 0.5) * (std::numbers::pi / n)).cos() * std::sqrt(2 / n);
  matrix[0] /= std::numbers::sqrt2;
  return matrix.to(at::kFloat);
}

/// [7, D]: 1 where a frequency belongs to the probe. No two that touch in a plane share one.
Tensor membership(const std::vector<int64_t>& shape) {
  const Tensor probe = (2 * at::arange(shape[0]).view({-1, 1, 1})) +
                       (3 * at::arange(shape[1]).view({-1, 1})) + at::arange(shape[2]);
  return (probe.flatten() % kProbes == at::arange(kProbes).unsqueeze(1)).to(at::kFloat);
}

}  // namespace

int64_t NoiseDesign::draws_needed(Probes probes, int64_t dimension) {
  return kVectors + (dimension * (probes == Probes::random ? std::min(kProbes, dimension) : 1));
}

NoiseDesign::NoiseDesign(Probes probes, const std::vector<int64_t>& shape, const Tensor& draws,
                         at::Device device)
    : shape_(shape) {
  const int64_t dimension = c10::multiply_integers(shape);
  radii_ = radii_for(dimension)
               .take(draws.slice(1, 0, kVectors).argsort(int64_t{1}))
               .unsqueeze(2)
               .to(device);
  const Tensor rest = draws.slice(1, kVectors).unflatten(1, {-1, dimension});
  if (probes == Probes::frequencies) {
    coefficients_ = membership(shape).to(device).copysign(rest.to(device));
    probes_ = transform(coefficients_, /*to_pixels=*/true);
    return;
  }
  // With R's diagonal made positive, Q is uniform (Mezzadri, 2007).
  const auto [q, r] = at::linalg_qr(rest.mT());
  probes_ = q.mT() * r.diagonal(0, 1, 2).sign().unsqueeze(2) *
            std::sqrt(static_cast<double>(dimension) / static_cast<double>(rest.size(1)));
  probes_ = probes_.to(device);
}

Tensor NoiseDesign::transform(const Tensor& rows, bool to_pixels) const {
  Tensor values = rows.unflatten(2, shape_);
  // Each turn brings another axis to the end.
  for (const int64_t size : shape_) {
    const Tensor matrix = cosines(size).to(rows.device());
    values = values.movedim(2, -1).matmul(to_pixels ? matrix : matrix.t());
  }
  return values.flatten(2);
}

Tensor NoiseDesign::noise() const { return radii_ * hadamard(probes_).matmul(probes_); }

NoiseDesign::Reading NoiseDesign::read(const Tensor& kept) const {
  // These weights give f(0) exactly if f is affine.
  const Tensor weights = radii_.reciprocal();
  const Tensor centre =
      (kept * weights).sum(1, /*keepdim=*/true) / weights.sum(1, /*keepdim=*/true);
  const Tensor responses = (kept - centre) * weights;
  const Tensor images = hadamard(probes_).t().matmul(responses) / kVectors;
  const Tensor map = images.square().sum(1);
  return {.trace = row_dots(probes_, images).sum(1),
          .variance = variance_of(images),
          .squares = map.sum(1, /*keepdim=*/false, at::kDouble),
          .error = row_dots(centre, centre).squeeze(1) + row_dots(responses, responses).mean(1),
          .map = map};
}

Tensor NoiseDesign::variance_of(const Tensor& images) const {
  if (coefficients_.defined()) {
    // Each frequency's term is P_kk, which changes slowly, and noise. Differences along both axes
    // leave the noise of four terms, and each entry of P is in the noise of two.
    Tensor terms = (coefficients_ * transform(images, /*to_pixels=*/false)).sum(1);
    terms = terms.unflatten(1, shape_);
    for (const int64_t axis : {2, 3}) terms = terms - terms.roll(1, axis);
    return row_dots(terms.flatten(1), terms.flatten(1)) * (2 * kShareThatIsNoise / 4);
  }
  // The trace is that of G = [q_c·P·q_d], whose other entries show how much its diagonal scatters.
  // The probes cover the share m/D of P exactly. What is not symmetric comes from f's curvature,
  // which no number of probes removes.
  const auto m = static_cast<double>(probes_.size(1));
  const Tensor g = probes_.bmm(images.mT()).to(at::kDouble);
  const Tensor sizes = g.square().sum({1, 2});
  const Tensor diagonal = g.diagonal(0, 1, 2).square().sum(1);
  const Tensor skew = (sizes - (g * g.mT()).sum({1, 2})).clamp_min(0);
  const double covered = m / static_cast<double>(probes_.size(2));
  return 2 * (((1 - covered) * (sizes - diagonal)) + (covered * skew)) / std::max(m - 1, 1.0);
}

}  // namespace dgprobe
