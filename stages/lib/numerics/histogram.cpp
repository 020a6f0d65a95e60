#include "stages/lib/numerics/histogram.hpp"

#include <algorithm>
#include <numeric>

namespace dgprobe {

Histogram::Histogram(const std::vector<double>& values, int64_t bins)
    : start(std::ranges::min(values)),
      width((std::ranges::max(values) - start) / static_cast<double>(bins)),
      counts(static_cast<size_t>(bins)) {
  if (width == 0) {
    start -= 0.5;
    width = 1;
    counts.resize(1);
  }
  for (const double value : values)
    ++counts[std::min(counts.size() - 1, static_cast<size_t>((value - start) / width))];
}

double Histogram::deepest_valley() const {
  const double tenth = std::reduce(counts.begin(), counts.end()) / 10;
  double deepest = 1;
  for (auto bin = counts.begin(); bin != counts.end(); ++bin) {
    if (std::reduce(counts.begin(), bin) < tenth || std::reduce(bin + 1, counts.end()) < tenth)
      continue;
    deepest = std::min(deepest, *bin / std::min(*std::max_element(counts.begin(), bin),
                                                *std::max_element(bin + 1, counts.end())));
  }
  return deepest;
}

}  // namespace dgprobe
