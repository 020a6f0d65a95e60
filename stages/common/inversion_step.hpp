#pragma once

#include "stages/common/site.hpp"
#include "stages/lib/numerics/fixed_point.hpp"

namespace dgprobe {

/// g(x) = (a_t/a_{t−1})·x_{t−1} + B_t·ε(x, t), whose fixed point inverts one DDIM step (Eq. 2).
class InversionStep {
 public:
  explicit InversionStep(const Site& site)
      : site_(site), previous_(site.image(site.t - 1).to(at::kDouble)) {}

  /// x_{t−1}.
  [[nodiscard]] const Tensor& start() const { return previous_; }

  Tensor operator()(const Tensor& x) const {
    const Schedule& schedule = site_.denoiser.schedule();
    const int64_t t = site_.t;
    return schedule.a(t) / schedule.a(t - 1) * previous_ +
           schedule.inversion_weight(t) * site_.denoiser.noise(x, t);
  }

 private:
  const Site& site_;
  Tensor previous_;
};

/// Adds what the step and `fixed_point_options` read.
inline std::vector<Param> fixed_point_params(std::vector<Param> params, int64_t max_iterations) {
  params.insert(params.end(), {at_param(), real("tolerance", 1e-4, "On ‖x − g(x)‖₂.", 1e-12),
                               count("max_iterations", max_iterations,
                                     "A count that reaches this is a lower bound.")});
  return params;
}

inline FixedPointOptions fixed_point_options(const Context& context) {
  return {.tolerance = context.real("tolerance"),
          .max_evaluations = context.integer("max_iterations")};
}

inline Estimate iteration_count(const FixedPoint& solution) {
  return Estimate{.value = static_cast<double>(solution.residuals.size())}
      .provided(solution.stop == FixedPoint::Stop::converged, "the iteration reached its cap",
                Status::lower_bound)
      .provided(solution.stop != FixedPoint::Stop::diverged, "the iteration diverged");
}

}  // namespace dgprobe
