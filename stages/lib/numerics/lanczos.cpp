#include "stages/lib/numerics/lanczos.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kCheapSteps = 8;
/// A direction that keeps less than this share outside the subspace is mostly rounding.
constexpr double kLeastNew = 1e-4;
/// A residual of 2·tolerance puts some singular value within the tolerance. A smaller one makes it
/// rarer that this is the second, when the start nearly misses the first.
constexpr double kResidualPerTolerance = 0.3;

/// Twice, as once loses orthogonality in single precision.
Tensor outside(const Tensor& basis, Tensor v) {
  for (int pass = 0; pass < 2; ++pass) v = v - v.mm(basis.t()).mm(basis);
  return v;
}

}  // namespace

Extremes extremes_by_lanczos(const LinearOperator& matrix, Random random,
                             const IterationOptions& options) {
  Extremes result;
  Tensor basis = at::empty({0, matrix.dimension()}, matrix.device());
  Tensor images = basis;
  Tensor next = random.normal(1, matrix.dimension()).to(matrix.device());
  bool converged = false;
  for (int64_t step = 1; step <= options.steps && !converged; ++step) {
    next = next / euclidean_norm(next);
    const Tensor image = matrix.apply(next);
    basis = at::cat({basis, next});
    images = at::cat({images, image});

    // Rayleigh–Ritz. Each value is ‖Jv‖ for a unit vector v, so the bounds hold despite rounding.
    const Tensor ritz = small_eigenpairs(images.mm(images.t())).second;
    const Tensor top = ritz.slice(0, -1);
    const double largest = result.largest.history.emplace_back(euclidean_norm(top.mm(images)));
    result.smallest.history.push_back(euclidean_norm(ritz.slice(0, 0, 1).mm(images)));

    next = outside(basis, image);
    const bool cheap = step <= kCheapSteps || step % 2 == 0;
    if (cheap && step < options.steps && euclidean_norm(next) > kLeastNew * euclidean_norm(image))
      continue;
    next = outside(basis, matrix.apply_transposed(top.mm(images)));
    converged =
        euclidean_norm(next) <= kResidualPerTolerance * options.tolerance * largest * largest;
  }
  result.largest.estimate = Estimate{.value = result.largest.history.back()}.provided(
      converged, kNotConverged, Status::lower_bound);
  result.smallest.estimate = Estimate{.value = result.smallest.history.back()}.provided(
      false, "no affordable iteration reaches the smallest singular value", Status::upper_bound);
  return result;
}

}  // namespace dgprobe
