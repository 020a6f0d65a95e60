#include "pipeline/run/executor.hpp"

#include <unordered_map>

namespace dgprobe::pipeline {
namespace {

class LocalExecutor final : public Executor {
 public:
  explicit LocalExecutor(Session& session)
      : session_(session),
        free_cores_(session.options.cores),
        free_memory_(session.options.memory) {}

  ~LocalExecutor() override {
    if (!running_.empty()) session_.workers.stop();
  }

  [[nodiscard]] bool has_room(const Forecast& forecast) const override {
    return forecast.threads <= free_cores_ && forecast.memory <= free_memory_ &&
           (!forecast.on_gpu || session_.workers.has_free_gpu());
  }

  void submit(size_t id, const Json& task, const Forecast& forecast) override {
    running_[id] = &forecast;
    free_cores_ -= forecast.threads;
    free_memory_ -= forecast.memory;
    session_.workers.submit(id, task);
    session_.workers.limit_idle_memory(free_memory_);
  }

  std::optional<Reply> wait(std::chrono::milliseconds timeout) override {
    std::optional<Reply> reply = session_.workers.wait(timeout);
    if (reply && !reply->outcome.is(Outcome::State::running)) {
      const Forecast& forecast = *running_.extract(reply->id).mapped();
      free_cores_ += forecast.threads;
      free_memory_ += forecast.memory;
    }
    return reply;
  }

 private:
  Session& session_;
  int free_cores_;
  int64_t free_memory_;
  std::unordered_map<size_t, const Forecast*> running_;
};

}  // namespace

std::unique_ptr<Executor> local_executor(Session& session) {
  return std::make_unique<LocalExecutor>(session);
}

}  // namespace dgprobe::pipeline
