#pragma once

#include <memory>
#include <vector>

#include "stages/lib/diffusion/schedule.hpp"
#include "stages/lib/network/network.hpp"
#include "stages/lib/numerics/random.hpp"

namespace dgprobe {

/// An equal mixture of Gaussians, each on a flat of its own dimension, whose ideal denoiser has a
/// closed form. A flat of dimension 0 is a point.
///
/// Flat k is spanned by the first rows of H·diag(signs_k), where H is the orthogonal Hartley
/// transform. That basis is dense and lies along no axis, yet takes only D numbers to store.
struct ExactMixture {
  std::vector<int64_t> dimensions;
  double scale = 1;  ///< The standard deviation along each flat.
  Tensor centres;    ///< [K, D]
  Tensor signs;      ///< [K, D]

  /// With centres in random directions, about `separation` from each other.
  static ExactMixture draw(int64_t ambient, std::vector<int64_t> dimensions, double scale,
                           double separation, Random random);

  /// A point [1, D] of one flat.
  [[nodiscard]] Tensor sample(int64_t flat, Random random) const;
  [[nodiscard]] std::shared_ptr<const Network> network(const Schedule& schedule,
                                                       at::Device device) const;
};

}  // namespace dgprobe
