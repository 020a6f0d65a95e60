#include "stages/lib/numerics/fixed_point.hpp"

namespace dgprobe {
namespace {

/// A residual that has grown this much will not come back, and would soon overflow the network.
constexpr double kDivergence = 1e6;

/// η, which keeps a Newton step finite.
constexpr double kSoftening = 1e-6;

/// `advance` gives the next point from x and g(x).
template <class Advance>
FixedPoint iterate(const PointMap& g, Tensor start, const FixedPointOptions& options,
                   Advance advance) {
  FixedPoint result{.x = std::move(start), .residuals = {}};
  while (std::ssize(result.residuals) < options.max_evaluations) {
    const Tensor next = g(result.x);
    const double residual = result.residuals.emplace_back(euclidean_norm(result.x - next));
    if (residual < options.tolerance) {
      result.x = next;
      result.stop = FixedPoint::Stop::converged;
      break;
    }
    if (residual > kDivergence * result.residuals.front()) {
      result.stop = FixedPoint::Stop::diverged;
      break;
    }
    result.x = advance(result.x, next);
  }
  return result;
}

}  // namespace

FixedPoint picard(const PointMap& g, Tensor start, const FixedPointOptions& options) {
  return iterate(g, std::move(start), options,
                 [](const Tensor&, const Tensor& image) { return image; });
}

FixedPoint anderson(const PointMap& g, Tensor start, const FixedPointOptions& options,
                    int64_t memory) {
  Tensor images = start.slice(0, 0, 0);
  Tensor residuals = images;
  return iterate(g, std::move(start), options, [&](const Tensor& x, const Tensor& image) {
    images = at::cat({images.slice(0, -memory), image});
    residuals = at::cat({residuals.slice(0, -memory), image - x});
    if (images.size(0) == 1) return image;
    const Tensor weights = (image - x).mm(at::linalg_pinv(residuals.diff(1, 0), /*rcond=*/1e-6));
    return image - weights.mm(images.diff(1, 0));
  });
}

FixedPoint scalar_newton(const PointMap& g, Tensor start, const FixedPointOptions& options,
                         const Prior& prior) {
  return iterate(g, std::move(start), options, [&](const Tensor& x, const Tensor& image) {
    const Tensor pull = prior.weight / prior.variance * (x - prior.mean);
    const Tensor objective = (x - image).abs().sum() + (dot_product(pull, x - prior.mean) / 2);
    return x - (objective / (x.size(1) * ((x - image).sign() + pull + kSoftening)));
  });
}

}  // namespace dgprobe
