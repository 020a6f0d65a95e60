#pragma once

#include <vector>

namespace dgprobe {

/// A place where the eigenvalues of a near-projector split into tangent and normal ones.
///
/// 1 − λ is the stiffness of a direction: how firmly the denoiser undoes a move along it. A trained
/// network's normal directions are seldom as stiff as 1, but its tangent ones stay close to 0. So a
/// gap is measured by the ratio of the stiffnesses on its two sides, and not by its width.
struct Gap {
  double low = 0;   ///< The largest normal eigenvalue.
  double high = 0;  ///< The smallest tangent one.
  /// (1 − low + δ) over (the largest |1 − λ| above the gap + δ), where δ = 0.04 allows for the
  /// network's own error. An ideal denoiser reaches 26, and a spectrum with no gap gives about 1.
  double ratio = 0;

  /// Near the top, which makes the eigenvectors above it quicker to separate.
  [[nodiscard]] double threshold() const { return low + (0.75 * (high - low)); }
};

/// The gap with the largest ratio between two of these ascending eigenvalues.
Gap stiffest_gap(const std::vector<double>& eigenvalues);

}  // namespace dgprobe
