#pragma once

#include "stages/common/site.hpp"
#include "stages/lib/numerics/fixed_point.hpp"

namespace dgprobe {

/// g(x) = (a_t/a_{t−1})·x_{t−1} + B_t·ε(x, t), whose fixed point inverts one step (Eq. 2).
class InversionStep {
 public:
  explicit InversionStep(const Site& site)
      : site_(site),
        step_(site.model->process().step_from(site.level.index)),
        previous_(site.image(step_.to).to(at::kDouble)) {}

  [[nodiscard]] const Step& step() const { return step_; }
  /// x_{t−1}.
  [[nodiscard]] const Tensor& start() const { return previous_; }

  Tensor operator()(const Tensor& x) const {
    return step_.undo(previous_, site_.denoiser.noise(x, step_.from));
  }

 private:
  const Site& site_;
  Step step_;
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
