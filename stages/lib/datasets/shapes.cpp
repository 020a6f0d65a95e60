#include "stages/lib/datasets/shapes.hpp"

#include <cmath>
#include <map>
#include <numbers>

namespace dgprobe {
namespace {

using std::numbers::pi;

/// By rejection. `density` is at most 1.
template <class Density>
Tensor draw(int64_t n, double low, double high, Random& random, const Density& density) {
  Tensor kept = at::empty({0});
  while (kept.size(0) < n) {
    const Tensor candidates = random.uniform(n, low, high);
    kept = at::cat({kept, candidates.masked_select(random.uniform(n, 0, 1) < density(candidates))});
  }
  return kept.slice(0, 0, n);
}

Tensor sphere(int64_t n, Random& random) {
  const Tensor z = random.uniform(n, -1, 1);
  const Tensor angle = random.uniform(n, 0, 2 * pi);
  const Tensor radius = (1 - z * z).sqrt();
  return at::stack({radius * angle.cos(), radius * angle.sin(), z}, 1);
}

Tensor torus(int64_t n, Random& random) {
  constexpr double kTube = 0.4;
  const auto from_axis = [](const Tensor& angle) { return 1 + kTube * angle.cos(); };
  const Tensor v = draw(n, 0, 2 * pi, random,
                        [&](const Tensor& angle) { return from_axis(angle) / (1 + kTube); });
  const Tensor u = random.uniform(n, 0, 2 * pi);
  return at::stack({from_axis(v) * u.cos(), from_axis(v) * u.sin(), kTube * v.sin()}, 1);
}

Tensor swiss_roll(int64_t n, Random& random) {
  constexpr double kEnd = 4.5 * pi;
  const Tensor u = draw(n, 1.5 * pi, kEnd, random, [](const Tensor& angle) {
    return (1 + angle * angle).sqrt() / std::hypot(1, kEnd);
  });
  return at::stack({u * u.cos(), random.uniform(n, -10.5, 10.5), u * u.sin()}, 1) / 10;
}

Tensor trefoil(int64_t n, Random& random) {
  const Tensor u = random.uniform(n, 0, 2 * pi);
  return at::stack({u.sin() + 2 * (2 * u).sin(), u.cos() - 2 * (2 * u).cos(), -(3 * u).sin()}, 1) /
         3;
}

Tensor two_spheres(int64_t n, Random& random) {
  Tensor points = sphere(n, random) / 2;
  points.select(1, 0).add_(random.signs(1, n)[0]);
  return points;
}

}  // namespace

const std::array<Shape, 5>& shapes() {
  static constexpr std::array<Shape, 5> kShapes{{
      {.name = "sphere", .dimension = 2, .betti = {1, 0, 1}, .sample = sphere},
      {.name = "torus", .dimension = 2, .betti = {1, 2, 1}, .sample = torus},
      {.name = "swiss_roll", .dimension = 2, .betti = {1, 0, 0}, .sample = swiss_roll},
      {.name = "trefoil", .dimension = 1, .betti = {1, 1, 0}, .sample = trefoil},
      {.name = "two_spheres", .dimension = 2, .betti = {2, 0, 2}, .sample = two_spheres},
  }};
  return kShapes;
}

Tensor standardised(const Shape& shape, const Tensor& points) {
  constexpr int64_t kReferencePoints = 100'000;
  thread_local std::map<std::string_view, std::pair<Tensor, double>> moments;
  auto& [mean, deviation] = moments[shape.name];
  if (!mean.defined()) {
    Random fixed(0);
    const Tensor reference = shape.sample(kReferencePoints, fixed);
    mean = reference.mean(0);
    deviation = (reference - mean).square().mean().sqrt().item<double>();
  }
  return (points - mean) / deviation;
}

}  // namespace dgprobe
