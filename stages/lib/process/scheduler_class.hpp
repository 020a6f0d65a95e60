#pragma once

#include <string>

#include "stages/lib/formats/config_reader.hpp"

namespace dgprobe {

/// Refuses the class `name`, which `file` gives under `key`, unless its process is known.
void check_scheduler_class(const ConfigReader& file, const std::string& key,
                           const std::string& name);

/// For whole timesteps. Makes a scheduler_config.json say what its class makes of it, where that
/// differs from DDIMScheduler. `from_config` leaves the keys of the class before in the file, and
/// diffusers ignores them. For a key that is missing, each class has its own default.
void apply_scheduler_class(ConfigReader& config);

}  // namespace dgprobe
