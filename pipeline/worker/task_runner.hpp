// The worker's side of one task. protocol.hpp has the messages.
#pragma once

#include "pipeline/worker/answer.hpp"
#include "pipeline/worker/worker.hpp"

namespace dgprobe::pipeline {

/// Never throws: a failure is a reply too. If another process is computing the same key, it
/// `waits` for that, or else answers that the key is busy.
Answer answer(const Json& task, const Runtime& runtime, const std::function<void(double)>& progress,
              bool waits);

}  // namespace dgprobe::pipeline
