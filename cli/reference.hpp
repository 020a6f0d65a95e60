#pragma once

#include <string>

#include "pipeline/stage/manifest.hpp"

namespace dgprobe::pipeline {

/// The stages' declarations as Markdown: all of them, or just the one called `only`.
std::string stage_reference(const Manifest& manifest, const std::string& only);

}  // namespace dgprobe::pipeline
