#pragma once

#include <map>
#include <string>

#include "pipeline/spec/entry.hpp"
#include "pipeline/spec/experiment.hpp"
#include "pipeline/stage/manifest.hpp"

namespace dgprobe::pipeline {

/// Gives the nodes the values of the parameters that they name or inherit, and replaces each node
/// that is a whole experiment by that one's nodes, under the names `part/node`.
std::map<std::string, Placement> flatten(Experiment& experiment, const Manifest& manifest);

}  // namespace dgprobe::pipeline
