#include "stages/lib/numerics/power_iteration.hpp"

#include <cmath>

namespace dgprobe {
namespace {

/// `largest` is a lower bound, and c must not fall below the true σ_max².
constexpr double kShiftMargin = 1.1;

/// Iterates v ← (JᵀJ − shift·I)v, which turns v towards the eigenvalue furthest from the shift.
SingularValue iterate(const LinearOperator& matrix, double shift, Random& random,
                      const IterationOptions& options, Status unconverged) {
  SingularValue result;
  Tensor next = random.normal(1, matrix.dimension()).to(matrix.device());
  for (int64_t step = 0; step < options.steps && euclidean_norm(next) > 0; ++step) {
    const Tensor v = next / euclidean_norm(next);
    const Tensor jv = matrix.apply(v);
    const Tensor gram_v = matrix.apply_transposed(jv);
    const double rayleigh = dot_product(jv, jv);
    // An eigenvalue lies within the residual of the Rayleigh quotient; a square root halves that.
    const bool converged =
        euclidean_norm(gram_v - rayleigh * v) <= 2 * options.tolerance * rayleigh;
    result.estimate =
        Estimate{.value = std::sqrt(rayleigh)}.provided(converged, kNotConverged, unconverged);
    result.history.push_back(result.estimate.value);
    next = gram_v - shift * v;
  }
  return result;
}

}  // namespace

SingularValue largest_by_power_iteration(const LinearOperator& matrix, Random random,
                                         const IterationOptions& options) {
  return iterate(matrix, 0, random, options, Status::lower_bound);
}

SingularValue smallest_by_power_iteration(const LinearOperator& matrix, double largest,
                                          Random random, const IterationOptions& options) {
  return iterate(matrix, kShiftMargin * largest * largest, random, options, Status::upper_bound);
}

}  // namespace dgprobe
