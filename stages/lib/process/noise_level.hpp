#pragma once

#include <cmath>
#include <cstdint>

#include "stages/lib/numerics/estimate.hpp"

namespace dgprobe {

/// The points x = a·x₀ + σ·n, and what a network does with them. By default it is the data itself.
///
/// The network F is given c_in·x and the time t, and estimates a mixture of x₀ and n. Solving for n
/// gives ε = c_skip·x + c_out·F, whether F predicts the noise, v, the sample, a flow or a score.
struct NoiseLevel {
  /// Tells apart the levels of one grid, ladder or sampler. For whole timesteps it is t.
  int64_t index = -1;
  double t = -1;
  double a = 1;
  double sigma = 0;
  double c_in = 1;
  /// F estimates of_sample·x₀ + of_noise·n.
  double of_sample = 0;
  double of_noise = 1;

  /// σ/a, which means the same in every process.
  [[nodiscard]] double ratio() const { return sigma / a; }
  /// The size of x for data of size 1, and so that of the noise which a sampler starts from.
  [[nodiscard]] double spread() const { return std::hypot(a, sigma); }

  [[nodiscard]] double c_skip() const { return of_sample == 0 ? 0 : -of_sample / determinant(); }
  [[nodiscard]] double c_out() const { return of_sample == 0 ? 1 / of_noise : a / determinant(); }

 private:
  [[nodiscard]] double determinant() const { return (a * of_noise) - (sigma * of_sample); }
};

/// One step of a deterministic sampler: x_s = a_s·x̂₀ + σ_s·ε, from a level t to a cleaner level s.
/// That is DDIM, and it is also Euler's method for flows and for EDM.
struct Step {
  NoiseLevel from;
  NoiseLevel to;

  /// a_t/a_s.
  [[nodiscard]] double scale() const { return from.a / to.a; }
  /// B = σ_t − (a_t/a_s)·σ_s.
  [[nodiscard]] double weight() const { return from.sigma - (scale() * to.sigma); }

  /// (a_t/a_s)·x_s + B·ε (Eq. 2). The x that the step takes to x_s is a fixed point of this.
  template <class Points>
  [[nodiscard]] Points undo(const Points& cleaner, const Points& noise) const {
    return (scale() * cleaner) + (weight() * noise);
  }
  /// ρ = |B|·σ_max (Eq. 3): the worst rate at which iterating `undo` contracts.
  [[nodiscard]] Estimate rate(const Estimate& sigma_max) const {
    return sigma_max.increasing(std::abs(weight()) * sigma_max.value);
  }
};

}  // namespace dgprobe
