// The sampler that the verdict on inversion is about.
#pragma once

#include <fmt/format.h>

#include "stages/common/declare.hpp"
#include "stages/lib/process/process.hpp"

namespace dgprobe {

inline Param steps_param() {
  return count("steps", 50, "Steps, or every timestep if the schedule has fewer.");
}

inline std::vector<Step> chain_of(const Context& context, const Process& process) {
  return process.chain(std::min(context.integer("steps"), process.most_steps()));
}

/// "50 DDIM steps".
inline std::string name_of(const std::vector<Step>& chain, const Process& process) {
  return fmt::format("{} {} steps", chain.size(), process.continuous ? "Euler" : "DDIM");
}

}  // namespace dgprobe
