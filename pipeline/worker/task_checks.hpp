// What a worker makes sure of before and after a task, and what it makes of an error.
#pragma once

#include <span>

#include "pipeline/stage/stage.hpp"
#include "pipeline/store/file_digests.hpp"
#include "pipeline/worker/answer.hpp"

namespace dgprobe::pipeline {

/// Throws if the task was planned for another build.
const Stage& find_stage(const Json& task);

/// This process's, so that a model is not read again for each task.
FileDigests& known_digests();

/// The key was made from the files as they were when the run began. `own` is as for a Context.
void check_files_are_unchanged(const Stage& stage, const Json& task, const Json& own);

/// Deletes those that are not, so that the driver computes them again.
bool inputs_are_whole(std::span<const Json* const> tasks);

Outcome to_error(const std::exception& error);

}  // namespace dgprobe::pipeline
