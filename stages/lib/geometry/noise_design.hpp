// Eight noise vectors that between them give tr P, with no derivative of the network.
//
// By Stein's identity, the mean of tr P over noised points is that of n·f(n), where f(n) = n − ε is
// the part of the noise that the denoiser keeps. The vectors are n_j = w_j·Σ_c H_jc·q_c, for seven
// orthogonal *probes* q_c with E[Σ q_c·q_cᵀ] = I, and the columns of a Hadamard matrix that add up
// to 0. The same columns take the eight outputs apart again, into P·q_c for each probe. So eight
// forward passes do the work of seven tangent passes, and average over eight noised points as well.
//
// The radii w_j spread as a Gaussian vector's do. Networks respond to the strength of their noise,
// and at one fixed radius the trace comes out some 3% low.
#pragma once

#include <cstdint>
#include <vector>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

enum class Probes : std::uint8_t {
  /// Orthogonal directions that are uniform on the sphere. They suit any point, and have no bias.
  random,
  /// For images. Each probe is ±1 at every seventh frequency of a cosine transform. P is nearly
  /// diagonal there, and what it has off the diagonal joins neighbours, which are in different
  /// probes. That leaves a fraction of the variance, for a slight bias.
  frequencies,
};

/// One design for each of B points.
class NoiseDesign {
 public:
  static constexpr int64_t kVectors = 8;

  /// What the eight outputs say. Each is [B], in double precision, but the last.
  struct Reading {
    Tensor trace;
    Tensor variance;  ///< Of the trace.
    Tensor squares;   ///< ‖P‖²_F, which for a symmetric P is Σλ².
    Tensor error;     ///< The mean of ‖n − ε‖².
    Tensor map;       ///< [B, D]: what each coordinate adds to `squares`.
  };

  /// How many Gaussian numbers make one design.
  static int64_t draws_needed(Probes probes, int64_t dimension);

  /// `draws` is [B, draws_needed]. For `frequencies` the shape is [C, H, W]. The draws are on the
  /// CPU, so that every device has the same noise.
  NoiseDesign(Probes probes, const std::vector<int64_t>& shape, const Tensor& draws,
              at::Device device);

  /// [B, 8, D].
  [[nodiscard]] Tensor noise() const;
  /// `kept` is n − ε for each of the vectors.
  [[nodiscard]] Reading read(const Tensor& kept) const;

 private:
  /// From frequencies to pixels, or back. The rows are [B, k, D].
  [[nodiscard]] Tensor transform(const Tensor& rows, bool to_pixels) const;
  [[nodiscard]] Tensor variance_of(const Tensor& images) const;

  std::vector<int64_t> shape_;
  Tensor radii_;   ///< [B, 8, 1]
  Tensor probes_;  ///< [B, m, D], where m is 7, or D if that is less
  /// The probes as frequencies, if they were made so.
  Tensor coefficients_;
};

}  // namespace dgprobe
