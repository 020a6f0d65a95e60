#include "stages/lib/geometry/local_surface.hpp"

#include <algorithm>

namespace dgprobe {
namespace {

constexpr int64_t kLargestDimension = 8;
/// Of the variance across the surface, the most that curvature may leave unexplained.
constexpr double kUnexplained = 0.05;
/// The same as a share of the variance along the surface's shortest axis,
constexpr double kThin = 0.01;
/// and the share that is too thin to matter, whatever its cause.
constexpr double kFlat = 3e-4;
constexpr int64_t kNeighbours = 4;
/// The least variance of rows that fill the space, as a share of the largest.
constexpr double kFilling = 0.15;
constexpr int64_t kMostFilled = 12;

int64_t terms_of(int64_t d) { return (d + 1) * (d + 2) / 2; }
int64_t neighbours_for(int64_t d) { return (2 * terms_of(d)) + 6; }

/// The tangents, if these rows lie on a surface of d dimensions. The limits are scaled by `slack`.
Tensor fit(const Tensor& rows, int64_t d, double slack) {
  const Tensor centred = rows - rows.mean(0);
  const auto [u, lengths, axes] = at::linalg_svd(centred, /*full_matrices=*/false);
  const double shortest = std::pow(lengths[d - 1].item<double>(), 2);
  const Tensor across = (u * lengths).slice(1, d);
  const double before = dot_product(across, across);
  if (shortest == 0) return {};

  const Tensor along = at::cat({at::ones({rows.size(0), 1}, u.options()), u.slice(1, 0, d)}, 1);
  const Tensor pairs = at::triu_indices(d + 1, d + 1);
  const Tensor basis =
      std::get<0>(at::linalg_qr(along.index_select(1, pairs[0]) * along.index_select(1, pairs[1])));
  const Tensor left = across - at::mm(basis, at::mm(basis.t(), across));
  const double after = (1 / slack) * dot_product(left, left) *
                       static_cast<double>(rows.size(0) - d - 1) /
                       static_cast<double>(rows.size(0) - terms_of(d));
  const bool fits =
      after < kFlat * shortest || (after < kUnexplained * before && after < kThin * shortest);
  return fits ? axes.slice(0, 0, d).to(at::kFloat) : Tensor();
}

}  // namespace

LocalSurface local_surface(const Tensor& rows, const Tensor& x) {
  const auto [squares, places] =
      (rows - x).square_().sum(1).topk(std::min(rows.size(0), neighbours_for(kLargestDimension)), 0,
                                       /*largest=*/false);
  const Tensor near = rows.index_select(0, places).to(at::kDouble);
  const std::vector<double> distances = to_vector(squares.sqrt());
  // Encoding it again may have changed the point's last bits.
  const int64_t other =
      std::min(std::ranges::upper_bound(distances, 1e-5) - distances.begin(), near.size(0) - 1);
  LocalSurface surface{.nearest = distances[other],
                       .neighbours = near.slice(0, other, other + kNeighbours).to(at::kFloat)};
  for (int64_t d = 1; d < rows.size(1) && neighbours_for(d) <= near.size(0); ++d) {
    surface.tangents = fit(near.slice(0, 0, neighbours_for(d)), d, 1);
    // Another fold may pass within so many rows. Fewer can fit by chance, so they must fit better.
    if (!surface.tangents.defined())
      surface.tangents = fit(near.slice(0, 0, terms_of(d) + d + 3), d, 0.2);
    surface.reach = distances[neighbours_for(d) - 1];
    if (surface.tangents.defined()) return surface;
  }
  if (rows.size(1) <= kMostFilled && near.size(0) > rows.size(1)) {
    const Tensor variances = at::linalg_svdvals(near - near.mean(0)).square();
    surface.fills = (variances[-1] > kFilling * variances[0]).item<bool>();
  }
  return surface;
}

}  // namespace dgprobe
