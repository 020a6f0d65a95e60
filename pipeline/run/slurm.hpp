// Tasks as Slurm job arrays. Each array has a folder slurm/BATCH/ in the store, and the job name
// dgprobe-BATCH. Its element N is a worker that runs the tasks in the file N, one after another;
// see worker/job_files.hpp.
//
// The store's locks and records make it harmless to run a task twice. So a task whose job ends
// without a reply, for whatever reason, is simply sent again, with more memory if it may have
// lacked that.
#pragma once

#include "pipeline/run/executor.hpp"

namespace dgprobe::pipeline {

/// It takes over the jobs of an earlier driver that are still in the queue.
std::unique_ptr<Executor> slurm_executor(Session& session);

}  // namespace dgprobe::pipeline
