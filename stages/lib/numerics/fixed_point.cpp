#include "stages/lib/numerics/fixed_point.hpp"

namespace dgprobe {
namespace {

/// A residual that has grown this much will not come back, and would soon overflow the network.
constexpr double kDivergence = 1e6;

}  // namespace

FixedPoint picard(const std::function<Tensor(const Tensor&)>& g, Tensor start,
                  const FixedPointOptions& options) {
  FixedPoint result{.x = std::move(start), .residuals = {}};
  while (std::ssize(result.residuals) < options.max_evaluations) {
    const Tensor next = g(result.x);
    const double residual = result.residuals.emplace_back(euclidean_norm(result.x - next));
    result.x = next;
    if (residual < options.tolerance) {
      result.stop = FixedPoint::Stop::converged;
      break;
    }
    if (residual > kDivergence * result.residuals.front()) {
      result.stop = FixedPoint::Stop::diverged;
      break;
    }
  }
  return result;
}

}  // namespace dgprobe
