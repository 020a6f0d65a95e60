#include "stages/lib/numerics/gmres.hpp"

namespace dgprobe {

Tensor gmres(const PointMap& a, const Tensor& b, double share, int64_t most) {
  // The products are in single precision.
  constexpr double kRounding = 1e-6;
  // The rows of `images` are orthonormal, and are A times those of `sources`.
  Tensor sources = b.slice(0, 0, 0);
  Tensor images = sources;
  Tensor next = b;
  const auto error = [&] { return euclidean_norm(b - b.mm(images.t()).mm(images)); };
  while (images.size(0) < most && error() > share * euclidean_norm(b)) {
    const Tensor product = a(next).to(at::kDouble);
    const Tensor known = product.mm(images.t());
    const Tensor fresh = product - known.mm(images);
    const double length = euclidean_norm(fresh);
    if (length <= kRounding * euclidean_norm(next)) break;
    sources = at::cat({sources, (next - known.mm(sources)) / length});
    next = fresh / length;
    images = at::cat({images, next});
  }
  return b.mm(images.t()).mm(sources);
}

}  // namespace dgprobe
