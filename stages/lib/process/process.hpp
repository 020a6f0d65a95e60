#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "stages/lib/process/noise_level.hpp"
#include "stages/lib/process/schedule.hpp"

namespace dgprobe {

/// What the output of a network with whole timesteps means: the noise, v = a·n − σ·x₀, or x₀.
enum class Prediction : std::uint8_t { noise, v, sample };

/// How a sampler spreads its steps over whole timesteps: diffusers' `timestep_spacing`.
enum class Spacing : std::uint8_t { leading, linspace, trailing };

/// How a model's scheduler says to sample.
struct Sampler {
  int64_t offset = 0;  ///< Of every timestep.
  /// Otherwise the last step ends at the finest noise level.
  bool ends_at_data = true;
  /// If positive, each predicted sample is clipped to ±clip.
  double clip = 0;
  /// If positive, it is clipped to this quantile of its magnitudes, within [1, clip], and divided
  /// by that (Saharia et al., 2022).
  double quantile = 0;
  Spacing spacing = Spacing::leading;
};

/// A process whose time is any real number.
struct ContinuousTime {
  std::string config;  ///< The scheduler_config.json that says it.
  /// The range of σ/a that the network was trained on.
  double finest = 0;
  double coarsest = 0;
  /// The level with this σ/a, which may be infinite.
  std::function<NoiseLevel(double)> level;
  /// σ/a at the start of each of so many steps of the sampler, from the noisiest.
  std::function<std::vector<double>(int64_t)> ratios;
};

/// A model's noise levels, and the way that it is sampled.
struct Process {
  /// With continuous time this is only a grid. Timestep t then stands for the level that has its
  /// σ/a, so that one grid suits every model.
  Schedule schedule = ddpm_schedule();
  Prediction prediction = Prediction::noise;
  Sampler sampler{};
  std::shared_ptr<const ContinuousTime> continuous{};

  /// The number of timesteps that a grid may name.
  [[nodiscard]] int64_t timesteps() const;
  /// −1 is the data.
  [[nodiscard]] NoiseLevel at(int64_t timestep) const;
  /// The paper's step, which has a stride of 1.
  [[nodiscard]] Step step_from(int64_t timestep) const {
    return {.from = at(timestep), .to = at(timestep - 1)};
  }
  /// The levels at which σ/a doubles, from the finest up to `coarsest`.
  [[nodiscard]] std::vector<NoiseLevel> ladder(double coarsest) const;

  /// The sampler's steps as diffusers takes them, from the cleanest. Throws if they do not fit.
  [[nodiscard]] std::vector<Step> chain(int64_t steps) const;
  [[nodiscard]] int64_t most_steps() const;
};

}  // namespace dgprobe
