// From what each noise level shows to the gap that gives the dimension.
#pragma once

#include <vector>

#include "stages/lib/numerics/estimate.hpp"
#include "stages/lib/numerics/spectral_gap.hpp"
#include "stages/lib/numerics/subspace_iteration.hpp"
#include "stages/lib/process/noise_level.hpp"

namespace dgprobe {

/// The least ratio of stiffness that earns a level a vote.
constexpr double kFaintGap = 2;

/// What one noise level shows.
struct Level {
  NoiseLevel noise;
  Tensor x;  ///< The noised point.
  Spectrum spectrum;
  Estimate count;  ///< Of the eigenvalues above ½, over noised points, if that was asked for.
  /// The denoiser moves the point no further than P explains, so it is where the data is.
  bool on_data = false;
  /// For a cloud these three are of its typical point, whose eigenvalues are the medians by rank.
  double lowest = 0;
  double highest = 0;
  Gap gap{};
  Estimate above_gap{};  ///< Only if the gap is worth a vote.
  Eigenpairs basis{};    ///< Only if that count is exact.
};

/// A count that lies above a clear gap at two or more levels.
struct LastingGap {
  const Level* best = nullptr;  ///< Where it is clearest.
  /// The first two levels that have this count.
  const Level* finest = nullptr;
  const Level* next = nullptr;
  /// Each level that has this count adds log(ratio/1.5).
  double votes = 0;
  int clear_levels = 0;
};

/// In the order in which they first show, and so from the finest.
std::vector<LastingGap> lasting_gaps(const std::vector<Level>& levels);

/// The one with the most votes, unless a finer one is clearer: the data then has several scales,
/// and the finest is the local one. A finer gap that is less clear is usually a direction that the
/// network has failed to learn. Null if there are none.
const LastingGap* choose_gap(const std::vector<LastingGap>& gaps);

}  // namespace dgprobe
