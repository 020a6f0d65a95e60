// The processes of diffusers' schedulers whose time is a real number.
#pragma once

#include <optional>

#include "stages/lib/formats/config_reader.hpp"
#include "stages/lib/numerics/tensor.hpp"
#include "stages/lib/process/process.hpp"

namespace dgprobe {

/// Whether every scheduler of this class has continuous time.
bool has_continuous_time(const std::string& class_name);

/// Nothing, if the scheduler has whole timesteps. Some flows shift their steps by the size of a
/// point, whose shape is `shape`.
std::optional<Process> read_continuous_process(ConfigReader& config, at::IntArrayRef shape);

}  // namespace dgprobe
