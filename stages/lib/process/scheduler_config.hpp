#pragma once

#include <string>

#include "stages/lib/process/sampler.hpp"

namespace dgprobe {

/// What the probe takes from diffusers' scheduler_config.json.
struct SchedulerConfig {
  Schedule schedule;
  Prediction prediction = Prediction::noise;
  Sampler sampler{};

  static SchedulerConfig parse(const std::string& text);
};

}  // namespace dgprobe
