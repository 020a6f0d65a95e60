#pragma once

#include <memory>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// A network's output at a batch of points, and its Jacobians there. At one point the products take
/// any number of vectors; at several they take one vector for each.
class Jacobian {
 public:
  Jacobian() = default;
  Jacobian(const Jacobian&) = delete;
  Jacobian& operator=(const Jacobian&) = delete;
  virtual ~Jacobian() = default;

  [[nodiscard]] virtual Tensor output() const = 0;
  [[nodiscard]] virtual Tensor tangent(const Tensor& v) const = 0;
  [[nodiscard]] virtual Tensor adjoint(const Tensor& u) const = 0;
};

/// A map of flat points [B, D] and a time to [B, D].
class Network {
 public:
  struct Traits {
    at::Device device = at::kCPU;
    /// The most points or vectors for one pass.
    int64_t batch = 16;
    /// If not 0, each run of this many coordinates is mapped by itself.
    int64_t block_size = 0;
    /// About the memory that a linearisation and its passes take for each point of a batch.
    int64_t bytes_per_point = 0;
    /// The passes that each point or vector costs.
    int64_t branches = 1;
  };

  explicit Network(Traits network_traits) : traits(network_traits) {}
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  virtual ~Network() = default;

  [[nodiscard]] virtual Tensor forward(const Tensor& x, double t) const = 0;
  /// The result must not outlive the network.
  [[nodiscard]] virtual std::unique_ptr<Jacobian> linearize(const Tensor& x, double t) const = 0;

  const Traits traits;
};

}  // namespace dgprobe
