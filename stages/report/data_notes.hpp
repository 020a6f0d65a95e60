// What was done to a user's rows, and how training on them went.
#pragma once

#include <string>
#include <vector>

#include "stages/common/declare.hpp"

namespace dgprobe {

/// Sentences on the node's inputs `data` and `model`.
std::vector<std::string> data_notes(const Context& context);

}  // namespace dgprobe
