#include "stages/lib/network/network_checks.hpp"

#include <algorithm>

#include "stages/lib/numerics/random.hpp"

namespace dgprobe {
namespace {

/// A value that is not finite fails its own point later, and is not these checks' concern.
Tensor finite_output(const Network& network, const Tensor& x, double t) {
  return network.forward(x, t).nan_to_num(0, 0, 0);
}

double largest_norm(const Tensor& rows) { return rows.norm(2, 1).max().item<double>(); }

}  // namespace

Tensor trial_points(int64_t count, at::IntArrayRef shape) {
  return Random(0).normal(count, c10::multiply_integers(shape)) *
         at::linspace(0.5, 1, count).unsqueeze(1);
}

bool is_repeatable(const Network& network, const Tensor& x, double t) {
  return finite_output(network, x, t).equal(finite_output(network, x, t));
}

bool maps_rows_alone(const Network& network, const Tensor& x, double t) {
  constexpr double kSinglePrecision = 1e-5;
  // Enough to change how half precision rounds, and too little to show much curvature.
  constexpr double kNudge = 1e-3;
  constexpr double kMargin = 8;

  const Tensor together = finite_output(network, x, t);
  double gap = 0;
  for (const int64_t row : {int64_t{0}, x.size(0) - 1}) {
    gap =
        std::max(gap, largest_norm(finite_output(network, x.narrow(0, row, 1), t) - together[row]));
  }
  if (gap <= kSinglePrecision * largest_norm(together)) return true;

  // The network may cancel large terms, or work in fewer bits. A second difference leaves only its
  // rounding.
  const Tensor nudge = kNudge * Random(1).normal(x.size(0), x.size(1));
  const Tensor rounding =
      finite_output(network, x + nudge, t) + finite_output(network, x - nudge, t) - 2 * together;
  return gap <= kMargin * largest_norm(rounding);
}

bool heeds_time(const Network& network, const Tensor& x, const std::vector<double>& times) {
  const Tensor first = finite_output(network, x, times.front());
  return std::ranges::any_of(times,
                             [&](double t) { return !first.equal(finite_output(network, x, t)); });
}

}  // namespace dgprobe
