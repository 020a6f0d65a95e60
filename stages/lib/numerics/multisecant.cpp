#include "stages/lib/numerics/multisecant.hpp"

#include <algorithm>

namespace dgprobe {
namespace {

constexpr int64_t kMemory = 12;
/// Directions that the steps span by less than this share, squared, are mostly their nonlinearity.
constexpr double kLeastSpan = 1e-4;
constexpr double kLeastCurvature = 0.02;
constexpr double kGrowth = 2;

}  // namespace

void Multisecant::observe(const Tensor& step, const Tensor& fall) {
  const double length = euclidean_norm(step);
  if (length == 0) return;
  const auto keep = [&](Tensor& rows, const Tensor& row) {
    rows = rows.defined() ? at::cat({rows.slice(0, 1 - kMemory), row / length}) : row / length;
  };
  keep(steps_, step);
  keep(falls_, fall);
  reach_ = std::max(length, reach_ / 2);
}

Tensor Multisecant::step(const Tensor& residual) const {
  if (!steps_.defined()) return residual;
  // An orthonormal basis U of the steps, and its images Y, as rows.
  const auto [spans, mixes] = at::linalg_eigh(steps_.mm(steps_.t()));
  const auto thin = (spans < kLeastSpan * spans[-1]).sum().item<int64_t>();
  const Tensor to_basis = (mixes / spans.clamp_min(kLeastSpan).sqrt()).slice(1, thin).t();
  const Tensor basis = to_basis.mm(steps_);
  Tensor images = to_basis.mm(falls_);

  // Adding C·U to Y makes the symmetric part of H = Y·Uᵀ positive.
  const Tensor h = images.mm(basis.t());
  const auto [curvatures, axes] = at::linalg_eigh((h + h.t()) / 2);
  const Tensor correction =
      (axes * (curvatures.abs().clamp_min(kLeastCurvature) - curvatures)).mm(axes.t());
  images += correction.mm(basis);

  const Tensor weights = at::linalg_solve(h + correction, residual.mm(basis.t()), /*left=*/false);
  Tensor step = residual + weights.mm(basis - images);
  if (dot_product(step, residual) < 0) step = 2 * residual - step;
  return step * std::min(1.0, kGrowth * reach_ / euclidean_norm(step));
}

}  // namespace dgprobe
