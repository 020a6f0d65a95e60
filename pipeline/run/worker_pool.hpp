#pragma once

#include <sys/types.h>

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "pipeline/core/gpus.hpp"
#include "pipeline/worker/protocol.hpp"

namespace dgprobe::pipeline {

/// A worker may have been killed for no fault of its task.
constexpr int kAttemptsAfterDeath = 2;

/// Worker processes on this machine. They start when first needed, stay for further tasks so that
/// they keep their model loaded, and die with the driver. Each GPU has one worker, which sees no
/// other GPU and takes only the tasks that need one.
class WorkerPool {
 public:
  WorkerPool(fs::path program, std::vector<Gpu> gpus);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  /// Ends the workers, and waits for them.
  void stop();

  /// Runs one task while no other is running, and returns its answer.
  Outcome ask(const Json& task);

  /// Whether a task that needs a GPU may be submitted.
  [[nodiscard]] bool has_free_gpu() const { return free_gpu() < std::max<size_t>(gpus_.size(), 1); }
  /// Gives `task` to an idle worker, or to a new one. Its replies carry `id`.
  void submit(size_t id, const Json& task);
  /// Ends idle workers until the rest of them hold no more than this.
  void limit_idle_memory(int64_t bytes);

  /// The next reply, if one comes in time. A worker that dies answers with an error. Throws
  /// Interrupted on SIGINT or SIGTERM.
  std::optional<Reply> wait(std::chrono::milliseconds timeout);

 private:
  struct Worker;
  Reply receive(size_t index);
  /// The first that has no busy worker.
  [[nodiscard]] size_t free_gpu() const;

  fs::path program_;
  std::vector<Gpu> gpus_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace dgprobe::pipeline
