#pragma once

#include "pipeline/spec/value.hpp"
#include "pipeline/stage/declaration.hpp"

namespace dgprobe::pipeline {

/// Reads `value` as the parameter's type, and checks its range and choices.
Json to_argument(const Param& param, const Value& value);

}  // namespace dgprobe::pipeline
