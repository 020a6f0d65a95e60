#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "pipeline/run/preflight.hpp"

namespace dgprobe::pipeline {

/// Where tasks run.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  /// Stops the tasks that are still running.
  virtual ~Executor() = default;

  [[nodiscard]] virtual bool has_room(const Forecast& forecast) const = 0;
  /// The forecast outlives the task, whose replies carry `id`.
  virtual void submit(size_t id, const Json& task, const Forecast& forecast) = 0;
  /// The next reply, if one comes in time. Throws Interrupted on SIGINT or SIGTERM.
  virtual std::optional<Reply> wait(std::chrono::milliseconds timeout) = 0;
  /// Why tasks that were submitted have not started, or empty.
  [[nodiscard]] virtual std::string hold_up() const { return ""; }
};

/// The session's own workers, within its cores and memory.
std::unique_ptr<Executor> local_executor(Session& session);

}  // namespace dgprobe::pipeline
