#pragma once

#include "pipeline/core/digest.hpp"
#include "pipeline/stage/declaration.hpp"

namespace dgprobe::pipeline {

/// All of a task that can change its result: the stage, its code digest, the device, the
/// parameters and the inputs. Files and inputs are there by content, so paths are left out, and so
/// is the number of threads.
Json keyed_fields(const Declaration& stage, const Json& task);

inline Digest key_of(const Declaration& stage, const Json& task) {
  return digest_of(to_line(keyed_fields(stage, task)));
}

}  // namespace dgprobe::pipeline
