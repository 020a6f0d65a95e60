#pragma once

#include <cstdint>
#include <vector>

namespace dgprobe {

/// Bins of equal width, from the least value to the largest.
struct Histogram {
  /// `values` is not empty.
  Histogram(const std::vector<double>& values, int64_t bins);

  /// The least ratio of a bin to the lower of the highest bins on its two sides, among those with a
  /// tenth of the values on each side. At most 1.
  [[nodiscard]] double deepest_valley() const;

  double start;
  double width;
  std::vector<double> counts;
};

}  // namespace dgprobe
