// Computes the tasks of one request, which are of one node, and puts their results in the store.
#pragma once

#include "pipeline/worker/answer.hpp"
#include "pipeline/worker/worker.hpp"

namespace dgprobe::pipeline {

/// If another process is computing the first task, it `waits` for that, or else answers that the
/// task is busy.
Answer run_batch(const Json& request, const Runtime& runtime,
                 const std::function<void(double)>& progress, bool waits);

}  // namespace dgprobe::pipeline
