#include "stages/lib/numerics/subspace_iteration.hpp"

#include <algorithm>
#include <cmath>

namespace dgprobe {
namespace {

/// sin(0.5°). A residual over the gap bounds the sine of the error (Davis and Kahan, 1970).
constexpr double kSine = 0.0087;
/// More between orthogonalisations, and the largest eigenvalues would swamp the others.
constexpr int64_t kMostDegree = 4;
constexpr double kLeastRadius = 1e-5;

Tensor orthonormal_rows(const Tensor& rows) {
  return std::get<0>(at::linalg_qr(rows.t())).t().contiguous();
}

}  // namespace

Eigenpairs ritz_pairs(Tensor& basis, Tensor& images) {
  const Tensor projected = basis.mm(images.t()).to(at::kDouble);
  const auto [ascending, rotation] = small_eigenpairs((projected + projected.t()) / 2);
  const Tensor turn = rotation.flip(0);
  basis = turn.mm(basis);
  images = turn.mm(images);
  const Tensor values = ascending.flip(0);
  return {
      .values = values,
      .vectors = basis,
      .residuals =
          (images - values.to(basis.device(), at::kFloat).unsqueeze(1) * basis).norm(2, 1).cpu()};
}

Subspace leading_subspace(const SymmetricMap& matrix, const Tensor& start,
                          const SubspaceOptions& options) {
  const double centre = (options.lowest + options.cut) / 2;
  const double radius = std::max((options.cut - options.lowest) / 2, kLeastRadius);
  // In logarithms: what each degree gains for a wanted direction, and what it needs to stand out
  // from its share 1/√D of a random start.
  const double gain = std::acosh(std::max((options.wanted - centre) / radius, 1.001));
  double needed = std::log(std::sqrt(start.size(1)) / kSine);

  Tensor x = orthonormal_rows(start);
  const int64_t size = start.size(0);
  for (int64_t products = 0;;) {
    Tensor y = matrix(x);
    products += size;
    const Eigenpairs pairs = ritz_pairs(x, y);
    const Tensor found = pairs.values > (options.cut + options.wanted) / 2;
    const bool converged = needed <= 0 && euclidean_norm(pairs.residuals * found) <=
                                              kSine * (options.wanted - options.cut);
    const int64_t degree =
        std::min({kMostDegree, (options.max_products - products) / size,
                  needed > 0 ? static_cast<int64_t>(std::ceil(needed / gain)) : 2});
    if (converged || degree < 1) return {.pairs = pairs, .converged = converged};

    // T_{k+1} = 2·L·T_k − T_{k−1}, where L maps the unwanted interval onto [−1, 1].
    Tensor before = x;
    x = y.sub_(before, centre).div_(radius);
    for (int64_t k = 1; k < degree; ++k) {
      y = matrix(x).sub_(x, centre).mul_(2 / radius).sub_(before);
      before = std::exchange(x, y);
      products += size;
    }
    needed -= std::log(std::cosh(static_cast<double>(degree) * gain));
    x = orthonormal_rows(x);
  }
}

}  // namespace dgprobe
