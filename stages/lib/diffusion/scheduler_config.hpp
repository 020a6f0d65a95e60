#pragma once

#include <string>

#include "stages/lib/diffusion/denoiser.hpp"

namespace dgprobe {

/// What the probe takes from diffusers' scheduler_config.json.
struct SchedulerConfig {
  Schedule schedule;
  Prediction prediction = Prediction::noise;
  /// For sampling only: the range of predicted samples, or 0 for none.
  double clip = 0;

  static SchedulerConfig parse(const std::string& text);
};

}  // namespace dgprobe
