#pragma once

#include <array>
#include <functional>

#include "pipeline/core/digest.hpp"
#include "pipeline/stage/declaration.hpp"

namespace dgprobe::pipeline {

/// All of a task that can change its result: the stage, its code digest, the device, the
/// parameters and the inputs. Files and inputs are there by content, so paths are left out, and so
/// is the number of threads.
Json keyed_fields(const Declaration& stage, Json task);

constexpr std::array kUnkeyedFileFields{"path", "may_change"};

/// Replaces each path in a task: its folder, its files and its inputs.
void change_paths(Json& task, const std::function<fs::path(const fs::path&)>& change);

inline Digest key_of(const Declaration& stage, Json task) {
  return digest_of(to_line(keyed_fields(stage, std::move(task))));
}

}  // namespace dgprobe::pipeline
