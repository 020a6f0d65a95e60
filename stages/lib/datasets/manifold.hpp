#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "stages/lib/numerics/random.hpp"

namespace dgprobe {

/// "KIND d₁+d₂+… in D": an equal mixture of pieces of these dimensions, in R^D.
struct ManifoldSpec {
  enum class Kind : std::uint8_t {
    gaussian,  ///< N(0, I) on a flat. Dimension 0 is a point.
    cube,      ///< Uniform on a flat, with unit variance.
    sphere,    ///< Of radius √(d + 1), so that its coordinates have unit variance.
    curved,    ///< The graph of z ↦ sin(Wz + b) over a cube, in 2d coordinates.
    blobs,     ///< Square images of d/2 Gaussian blobs that can move but not touch.
  };

  Kind kind = Kind::gaussian;
  std::vector<int64_t> dimensions;
  int64_t ambient = 0;

  /// Throws std::invalid_argument, with the cause.
  static ManifoldSpec parse(const std::string& text);
  /// Of one point.
  [[nodiscard]] std::vector<int64_t> shape() const;
};

/// Data whose local dimension is known.
///
/// Other than blobs, piece k lies about its centre in the span of the first rows of
/// H·diag(signs_k), where H is the orthogonal Hartley transform. That basis is dense and lies along
/// no axis, yet takes only D numbers to store.
struct Manifold {
  ManifoldSpec spec;
  Tensor centres;  ///< [K, D]
  Tensor signs;    ///< [K, D]
  Tensor waves;    ///< [K, d + 1, d] for the largest d: b and then W, if it is curved.

  /// With centres in random directions, about `separation` from each other.
  static Manifold draw(const ManifoldSpec& spec, double separation, Random random);

  /// [count, D] points of one piece.
  [[nodiscard]] Tensor sample(int64_t piece, int64_t count, Random& random) const;

  /// A vector in the piece's own coordinates, and back.
  [[nodiscard]] Tensor to_piece(int64_t piece, const Tensor& v) const;
  [[nodiscard]] Tensor from_piece(int64_t piece, const Tensor& y) const;
};

}  // namespace dgprobe
