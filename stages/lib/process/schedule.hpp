#pragma once

#include <cstdint>
#include <vector>

namespace dgprobe {

/// A variance-preserving noise schedule. t counts from 0, and t = −1 is the data: a = 1, σ = 0.
class Schedule {
 public:
  /// Each β must lie strictly between 0 and 1, but the last may be 1, which leaves no signal.
  explicit Schedule(std::vector<double> betas);
  static Schedule linear(int64_t steps, double first, double last);

  [[nodiscard]] int64_t steps() const { return std::ssize(betas_); }
  [[nodiscard]] const std::vector<double>& betas() const { return betas_; }
  /// √ᾱ_t, which scales the data.
  [[nodiscard]] double a(int64_t t) const;
  /// √(1 − ᾱ_t), which scales the noise.
  [[nodiscard]] double sigma(int64_t t) const;
  /// σ_t for each t from 0.
  [[nodiscard]] std::vector<double> sigmas() const;

 private:
  std::vector<double> betas_;
  std::vector<double> log_alpha_bars_;  ///< From t = −1.
};

/// Google's: T = 1000, and β from 10⁻⁴ to 0.02.
inline Schedule ddpm_schedule() { return Schedule::linear(1000, 1e-4, 0.02); }

}  // namespace dgprobe
