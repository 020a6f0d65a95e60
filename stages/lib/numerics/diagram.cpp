#include "stages/lib/numerics/diagram.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace dgprobe {
namespace {

double separation(const Bar& a, const Bar& b) {
  return std::max(std::abs(a.birth - b.birth), std::abs(a.death - b.death));
}

/// Tries to give each bar of `from` that is too long for the diagonal a partner in `to`, by
/// augmenting paths.
class Matching {
 public:
  Matching(const Diagram& from, const Diagram& to, double radius)
      : from_(from), to_(to), radius_(radius), partner_(to.size()) {}

  bool covers_long_bars() {
    return std::ranges::all_of(from_, [&](const Bar& bar) {
      if (bar.persistence() / 2 <= radius_) return true;
      visited_.assign(to_.size(), false);
      return place(bar);
    });
  }

 private:
  bool place(const Bar& bar) {
    // A free partner is sought first, which keeps most paths short.
    for (const bool displace : {false, true}) {
      for (size_t i = 0; i < to_.size(); ++i) {
        if (visited_[i] || (partner_[i] != nullptr) != displace ||
            separation(bar, to_[i]) > radius_)
          continue;
        visited_[i] = true;
        if (displace && !place(*partner_[i])) continue;
        partner_[i] = &bar;
        return true;
      }
    }
    return false;
  }

  const Diagram& from_;
  const Diagram& to_;
  double radius_;
  std::vector<const Bar*> partner_;
  std::vector<bool> visited_;
};

Diagram finite_bars(Diagram diagram) {
  std::erase_if(diagram, [](const Bar& bar) { return std::isinf(bar.death); });
  return diagram;
}

}  // namespace

double bottleneck_distance(const Diagram& a, const Diagram& b) {
  const Diagram left = finite_bars(a);
  const Diagram right = finite_bars(b);
  // The distance is one of these.
  std::vector<double> radii{0};
  for (const Bar& bar : right) radii.push_back(bar.persistence() / 2);
  for (const Bar& bar : left) {
    radii.push_back(bar.persistence() / 2);
    for (const Bar& other : right) {
      const double apart = separation(bar, other);
      if (2 * apart < std::max(bar.persistence(), other.persistence())) radii.push_back(apart);
    }
  }
  std::ranges::sort(radii);
  // If each side's long bars can be covered, one matching covers both (Mendelsohn and Dulmage).
  return *std::ranges::partition_point(radii, [&](double radius) {
    return !Matching(left, right, radius).covers_long_bars() ||
           !Matching(right, left, radius).covers_long_bars();
  });
}

}  // namespace dgprobe
