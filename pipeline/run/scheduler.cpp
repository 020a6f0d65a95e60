#include "pipeline/run/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>

#include "pipeline/run/progress.hpp"
#include "pipeline/run/tasks.hpp"

namespace dgprobe::pipeline {
namespace {

using Clock = std::chrono::steady_clock;

/// Where a task's output goes.
struct Slot {
  size_t node;
  size_t index;
};

/// A key to compute. Tasks that have the same key, such as those of two equal images, share one.
struct Job {
  Digest key;
  std::vector<Slot> slots;
  Clock::time_point start{};
  double fraction = 0;

  [[nodiscard]] size_t node() const { return slots.front().node; }
};

struct Pending {
  size_t inputs = 0;
  std::unique_ptr<Tasks> tasks;
  size_t unfinished = 0;
  std::vector<size_t> users;
  /// The forecast work of the longest chain that starts here.
  double priority = 0;
  std::vector<Output> parts;
};

class Scheduler {
 public:
  Scheduler(const Graph& graph, const std::vector<Forecast>& forecasts, Session& session)
      : graph_(graph),
        forecasts_(forecasts),
        session_(session),
        results_(graph.size()),
        pending_(graph.size()),
        free_cores_(session.options.cores),
        free_memory_(session.options.memory) {
    for (size_t node = graph.size(); node-- > 0;) {
      pending_[node].priority += forecasts[node].passes;
      work_.waiting_passes += forecast_passes(node);
      for (const size_t input : inputs_of(node)) {
        ++pending_[node].inputs;
        pending_[input].users.push_back(node);
        pending_[input].priority = std::max(pending_[input].priority, pending_[node].priority);
      }
      if (pending_[node].inputs == 0) ready_.push_back(node);
    }
  }

  std::vector<NodeResult> run() && {
    ProgressBar bar(session_.options.show_progress);
    while (true) {
      while (!ready_.empty()) {
        const size_t node = ready_.back();
        ready_.pop_back();
        start(node);
      }
      dispatch();
      if (running_.empty()) return std::move(results_);
      if (bar.is_due()) show_progress(bar);
      if (auto reply = session_.workers.wait(std::chrono::milliseconds(200))) handle(*reply);
    }
  }

 private:
  [[nodiscard]] std::vector<size_t> inputs_of(size_t node) const {
    auto inputs = std::views::values(graph_[node].inputs) | std::views::join;
    return {inputs.begin(), inputs.end()};
  }

  [[nodiscard]] double forecast_passes(size_t node) const {
    return static_cast<double>(forecasts_[node].tasks) * forecasts_[node].passes;
  }

  void start(size_t node) {
    work_.waiting_passes -= forecast_passes(node);
    NodeResult& result = results_[node];
    Pending& pending = pending_[node];
    // An absent input of a node that is not absent itself is an optional one.
    const auto is_settled = [&](size_t i) {
      return results_[i].has_output() ||
             (!forecasts_[i].absence.empty() && !session_.options.dry_run);
    };
    result.error = forecasts_[node].absence;
    if (result.error.empty() && std::ranges::all_of(inputs_of(node), is_settled)) {
      try {
        pending.tasks = std::make_unique<Tasks>(graph_, node, results_, session_);
        result.state = State::cached;
      } catch (const std::runtime_error& error) {
        result.state = State::failed;
        result.error = error.what();
      }
    } else {
      result.state = session_.options.dry_run ? State::may_run : State::skipped;
    }

    pending.parts.resize(pending.tasks ? pending.tasks->size() : 0);
    pending.unfinished = pending.parts.size() + 1;
    for (size_t i = 0; i < pending.parts.size(); ++i) {
      const Slot slot{.node = node, .index = i};
      const Digest key = pending.tasks->key(i);
      if (std::optional<Output> output = find_cached(key, session_)) {
        deliver(slot, std::move(*output));
      } else if (session_.options.dry_run) {
        result.state = State::would_run;
        count_down(node);
      } else {
        enqueue(slot, key);
      }
    }
    count_down(node);
  }

  void enqueue(const Slot& slot, const Digest& key) {
    const auto [entry, fresh] = job_of_key_.emplace(key, next_job_);
    Job& job = jobs_[entry->second];
    job.slots.push_back(slot);
    if (!fresh) return;
    job.key = key;
    queue_.emplace(-pending_[slot.node].priority, next_job_++);
    work_.waiting_passes += forecasts_[slot.node].passes;
  }

  void dispatch() {
    while (!queue_.empty()) {
      const size_t id = queue_.begin()->second;
      Job& job = jobs_.at(id);
      const Forecast& forecast = forecasts_[job.node()];
      if (forecast.threads > free_cores_ || forecast.memory > free_memory_) return;
      queue_.erase(queue_.begin());
      running_.insert(id);
      free_cores_ -= forecast.threads;
      free_memory_ -= forecast.memory;
      work_.waiting_passes -= forecast.passes;

      if (!session_.scratch) session_.scratch.emplace(session_.store.scratch());
      Json request = pending_[job.node()].tasks->request(job.slots.front().index);
      if (forecast.batch < forecast.needs.batch) request["batch"] = forecast.batch;
      request.update({{"key", job.key},
                      {"threads", forecast.threads},
                      {"store", session_.store.root().native()},
                      {"scratch", session_.scratch->path().native()}});
      job.start = Clock::now();
      session_.workers.submit(id, request);
      session_.workers.limit_idle_memory(free_memory_);
    }
  }

  void handle(const WorkerPool::Reply& reply) {
    const Json& message = reply.message;
    if (message.contains("progress")) {
      jobs_.at(reply.id).fraction = message["progress"];
      return;
    }
    const Job job = std::move(jobs_.extract(reply.id).mapped());
    job_of_key_.erase(job.key);
    running_.erase(reply.id);
    free_cores_ += forecasts_[job.node()].threads;
    free_memory_ += forecasts_[job.node()].memory;
    if (message.contains("error")) {
      for (const Slot& slot : job.slots) fail(slot, message);
      return;
    }

    const Output output = message.at("output");
    work_.finished_passes += forecasts_[job.node()].passes;
    work_.finished_core_seconds += output.usage.core_seconds;
    NodeResult& result = results_[job.node()];
    if (result.state != State::failed) result.state = State::ran;
    result.spent += output.usage;
    for (const Slot& slot : job.slots) deliver(slot, output);
  }

  [[nodiscard]] const std::string* label_of(const Slot& slot) const {
    return pending_[slot.node].tasks->label(slot.index);
  }

  void fail(const Slot& slot, const Json& message) {
    const std::string* label = label_of(slot);
    const std::string error =
        (label != nullptr ? *label + ": " : "") + message.at("error").get<std::string>();
    if (message.at("bad_input") == true) {
      graph_[slot.node].where.fail(fmt::format("node '{}': {}", graph_[slot.node].name, error));
    }
    NodeResult& result = results_[slot.node];
    if (result.state != State::failed) result.error = error;
    result.state = State::failed;
    count_down(slot.node);
  }

  void deliver(const Slot& slot, Output output) {
    if (const std::string* label = label_of(slot)) {
      for (Object& item : output.items) item.name = *label;
      for (Object& file : output.files) file.name = path_component(*label) + "/" + file.name;
    }
    pending_[slot.node].parts[slot.index] = std::move(output);
    count_down(slot.node);
  }

  void count_down(size_t node) {
    Pending& pending = pending_[node];
    if (--pending.unfinished > 0) return;
    Output& output = results_[node].output;
    for (Output& part : std::exchange(pending.parts, {})) {
      std::ranges::move(part.items, std::back_inserter(output.items));
      std::ranges::move(part.files, std::back_inserter(output.files));
      output.text += part.text;
      output.usage += part.usage;
    }
    ++finished_nodes_;
    for (const size_t user : pending.users) {
      if (--pending_[user].inputs == 0) ready_.push_back(user);
    }
  }

  void show_progress(ProgressBar& bar) {
    work_.running.clear();
    for (const size_t id : running_) {
      const Job& job = jobs_.at(id);
      work_.running.push_back(
          {.passes = forecasts_[job.node()].passes,
           .fraction = job.fraction,
           .seconds = std::chrono::duration<double>(Clock::now() - job.start).count(),
           .threads = forecasts_[job.node()].threads});
    }
    bar.show(work_, session_.options.cores,
             fmt::format("{}/{} nodes  {}", finished_nodes_, graph_.size(),
                         graph_[jobs_.at(*running_.begin()).node()].name));
  }

  const Graph& graph_;
  const std::vector<Forecast>& forecasts_;
  Session& session_;
  std::vector<NodeResult> results_;
  std::vector<Pending> pending_;
  std::vector<size_t> ready_;
  size_t finished_nodes_ = 0;

  std::unordered_map<size_t, Job> jobs_;
  std::unordered_map<Digest, size_t> job_of_key_;
  size_t next_job_ = 0;
  std::set<std::pair<double, size_t>> queue_;
  std::set<size_t> running_;
  int free_cores_;
  int64_t free_memory_;
  Workload work_;
};

}  // namespace

std::vector<NodeResult> schedule(const Graph& graph, const std::vector<Forecast>& forecasts,
                                 Session& session) {
  return Scheduler(graph, forecasts, session).run();
}

}  // namespace dgprobe::pipeline
