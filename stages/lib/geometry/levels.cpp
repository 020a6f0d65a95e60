#include "stages/lib/geometry/levels.hpp"

#include <algorithm>
#include <cmath>

namespace dgprobe {
namespace {

// Ratios of stiffness.
constexpr double kNoGap = 1.5;
constexpr double kClearGap = 3;

bool agree(const Estimate& a, const Estimate& b) {
  const auto error = [](const Estimate& count) {
    return std::isnan(count.standard_error) ? 0 : count.standard_error;
  };
  return std::abs(a.value - b.value) <= 3.5 * std::hypot(error(a), error(b));
}

}  // namespace

std::vector<LastingGap> lasting_gaps(const std::vector<Level>& levels) {
  std::vector<LastingGap> gaps;
  for (const Level& level : levels) {
    if (std::isnan(level.above_gap.value)) continue;
    auto gap = std::ranges::find_if(gaps, [&](const LastingGap& known) {
      return agree(known.best->above_gap, level.above_gap);
    });
    if (gap == gaps.end()) gap = gaps.insert(gap, {.best = &level, .finest = &level});
    if (gap->next == nullptr && gap->finest != &level) gap->next = &level;
    gap->votes += std::log(level.gap.ratio / kNoGap);
    if (level.gap.ratio >= kClearGap) ++gap->clear_levels;
    if (level.gap.ratio > gap->best->gap.ratio) gap->best = &level;
  }
  std::erase_if(gaps, [](const LastingGap& gap) { return gap.clear_levels < 2; });
  return gaps;
}

const LastingGap* choose_gap(const std::vector<LastingGap>& gaps) {
  if (gaps.empty()) return nullptr;
  const double to_beat = std::ranges::max(gaps, {}, &LastingGap::votes).best->gap.ratio;
  return &*std::ranges::find_if(
      gaps, [&](const LastingGap& gap) { return gap.best->gap.ratio >= to_beat; });
}

}  // namespace dgprobe
