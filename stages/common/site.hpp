#pragma once

#include <memory>
#include <span>
#include <vector>

#include "stages/common/measurements.hpp"
#include "stages/common/model_input.hpp"
#include "stages/common/seeds.hpp"

namespace dgprobe {

/// Where a probe stage looks: one point x₀, one timestep, and the denoiser there. Its random draws
/// follow from the seed, the stage, the timestep, and the values or the origin of the point.
class Site {
 public:
  /// At the node's `t`.
  explicit Site(const Context& context) : Site(context, context.integer("t")) {}
  Site(const Context& context, int64_t timestep);

  [[nodiscard]] int64_t dimension() const { return x0.size(1); }
  [[nodiscard]] double sigma() const { return level.sigma; }

  /// a_t·x₀.
  [[nodiscard]] Tensor clean() const { return level.a * x0; }
  /// a_t·x₀ + σ_t·n, for each row n of `noise`.
  [[nodiscard]] Tensor noised(const Tensor& noise) const { return clean() + sigma() * noise; }
  Tensor draw_noise(int64_t count) { return random.normal(count, dimension()); }
  /// x₀'s image at a level, clean or noised as the node's `at` says. Every stage at this site gets
  /// the same noise, so their results describe one Jacobian.
  [[nodiscard]] Tensor image(const NoiseLevel& at) const;
  /// Marks an estimate of dimension as unresolved if it is impossible.
  [[nodiscard]] Estimate as_dimension(const Estimate& estimate) const;
  /// Flat rows, back in the shape of the point.
  [[nodiscard]] Tensor shaped(const Tensor& rows) const;

  std::shared_ptr<const Model> model;
  Point point;
  Tensor x0;  ///< [1, D]
  NoiseLevel level;
  Denoiser denoiser;
  Random random;

 private:
  const Context& context_;
};

/// Those of the tasks of one batch, for a stage that has no timestep.
struct Sites {
  explicit Sites(std::span<const Context> contexts);

  /// Gives `work` each run of tasks whose points have one condition, and so share a denoiser.
  static void by_condition(std::span<Context> contexts,
                           const std::function<void(std::span<Context>)>& work);

  std::vector<Site> sites;
  Tensor x0;  ///< [tasks, D]
};

inline std::vector<Input> site_inputs() { return {model_input(), each("points", "points")}; }

/// Adds what a Site reads, other than `t` and `at`.
inline std::vector<Param> site_params(std::vector<Param> params) {
  params.push_back(guidance_param());
  return seeded(std::move(params));
}

inline Param at_param() {
  return inherited(
      choice("at", {"clean", "noised"}, "Whether the point is a_t·x₀, or that with noise."));
}

}  // namespace dgprobe
