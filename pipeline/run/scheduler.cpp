#include "pipeline/run/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>

#include "pipeline/run/estimate.hpp"
#include "pipeline/run/lookup.hpp"
#include "pipeline/run/progress.hpp"
#include "pipeline/run/resources.hpp"
#include "pipeline/run/slurm.hpp"
#include "pipeline/run/tasks.hpp"

namespace dgprobe::pipeline {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Cause = Outcome::Cause;

constexpr std::chrono::milliseconds kBusyPause = 50ms;
/// A longer run says what it will cost.
constexpr double kLongSeconds = 15;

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
  int deaths = 0;
  /// The jobs that run in one batch with this one.
  std::vector<size_t> followers{};

  [[nodiscard]] size_t node() const { return slots.front().node; }
};

struct Pending {
  size_t inputs = 0;
  std::unique_ptr<Tasks> tasks;
  std::unique_ptr<Lookup> lookup;
  size_t unfinished = 0;
  size_t failures = 0;
  std::vector<size_t> users;
  /// The forecast work of the longest chain that starts here.
  double priority = 0;
  std::vector<Output> parts;
  /// It is set once, so that the batches do not depend on timing.
  Batching batching;
};

class Scheduler {
 public:
  Scheduler(const Graph& graph, const std::vector<Forecast>& forecasts, Session& session,
            Recorder* recorder)
      : graph_(graph),
        forecasts_(forecasts),
        session_(session),
        recorder_(recorder),
        executor_(session.options.executor == "slurm" ? slurm_executor(session)
                                                      : local_executor(session)),
        results_(graph.size()),
        pending_(graph.size()) {
    for (size_t node = graph.size(); node-- > 0;) {
      pending_[node].priority += forecasts[node].work;
      work_.waiting_passes += forecast_passes(node);
      for (const size_t input : inputs_of(node)) {
        ++pending_[node].inputs;
        pending_[input].users.push_back(node);
        pending_[input].priority = std::max(pending_[input].priority, pending_[node].priority);
      }
      results_[node].to_do = forecasts[node].tasks;
      if (pending_[node].inputs == 0) ready_.push_back(node);
    }
  }

  std::vector<NodeResult> run() && {
    ProgressBar bar(session_.options.show_progress);
    while (true) {
      const size_t known_jobs = next_job_;
      while (!ready_.empty()) start(std::exchange(ready_, {}));
      if (next_job_ > known_jobs) announce_cost();
      dispatch();
      if (jobs_.empty()) return std::move(results_);
      if (bar.is_due()) show_progress(bar);
      if (const auto reply = executor_->wait(deferred_.empty() ? 200ms : kBusyPause))
        handle(*reply);
    }
  }

 private:
  [[nodiscard]] std::vector<size_t> inputs_of(size_t node) const {
    auto inputs = std::views::values(graph_[node].inputs) | std::views::join;
    return {inputs.begin(), inputs.end()};
  }

  [[nodiscard]] double forecast_passes(size_t node) const {
    return static_cast<double>(forecasts_[node].tasks) * forecasts_[node].work;
  }

  void start(const std::vector<size_t>& nodes) {
    std::vector<Digest> keys;
    for (const size_t node : nodes) {
      make_tasks(node);
      if (pending_[node].lookup) keys.append_range(pending_[node].lookup->records());
    }
    if (recorder_ != nullptr) recorder_->will_need(keys);
    for (const size_t node : nodes) look_up_tasks(node);
  }

  void make_tasks(size_t node) {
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
        pending.lookup = std::make_unique<Lookup>(*pending.tasks, forecasts_[node], session_);
        result.state = State::cached;
        result.failed_items = pending.tasks->failed_items();
      } catch (const std::runtime_error& error) {
        result.state = State::failed;
        result.error = error.what();
      }
    } else {
      result.state = session_.options.dry_run ? State::may_run : State::skipped;
    }
  }

  void look_up_tasks(size_t node) {
    NodeResult& result = results_[node];
    Pending& pending = pending_[node];
    const size_t count = pending.lookup ? pending.tasks->size() : 0;
    pending.parts.resize(count);
    pending.unfinished = count + 1;
    if (result.state != State::may_run) result.to_do = 0;
    for (size_t i = 0; i < count; ++i) {
      const Slot slot{.node = node, .index = i};
      if (std::optional<Output> output = pending.lookup->find(i)) {
        deliver(slot, std::move(*output));
        continue;
      }
      if (!pending.lookup->is_computed(i)) ++result.to_do;
      if (session_.options.dry_run) {
        result.state = State::would_run;
        count_down(node);
      } else {
        enqueue(slot, pending.lookup->key(i));
      }
    }
    pending.batching =
        batching_of(*graph_[node].stage, forecasts_[node], result.to_do, session_.options);
    count_down(node);
  }

  /// Once, and not before the long work is queued, as only then is it known what is cached.
  void announce_cost() {
    if (announced_ || !session_.options.show_progress) return;
    std::vector<size_t> all;
    std::vector<size_t> queued;
    for (auto [pending, result] : std::views::zip(pending_, results_)) {
      queued.push_back(pending.unfinished);
      all.push_back(pending.inputs > 0 ? result.to_do : pending.unfinished);
    }
    const Outlook whole = estimate(graph_, forecasts_, all, session_.options);
    if (whole.seconds < kLongSeconds || whole.passes == 0) announced_ = true;
    if (announced_ ||
        10 * estimate(graph_, forecasts_, queued, session_.options).seconds < whole.seconds)
      return;
    say(fmt::format("this will take {}", in_words(whole)));
    announced_ = true;
  }

  void enqueue(const Slot& slot, const Digest& key) {
    const auto [entry, fresh] = job_of_key_.emplace(key, next_job_);
    Job& job = jobs_[entry->second];
    job.slots.push_back(slot);
    if (!fresh) return;
    job.key = key;
    queue_up(next_job_++);
  }

  void queue_up(size_t id) {
    const size_t node = jobs_.at(id).node();
    queue_.emplace(-pending_[node].priority, id);
    work_.waiting_passes += forecasts_[node].work;
  }

  void dispatch() {
    for (; !deferred_.empty() && deferred_.front().first <= Clock::now(); deferred_.pop_front())
      queue_up(deferred_.front().second);
    while (!queue_.empty()) {
      const size_t id = queue_.begin()->second;
      Job& job = jobs_.at(id);
      const Forecast& forecast = forecasts_[job.node()];
      if (!executor_->has_room(forecast)) return;
      Pending& pending = pending_[job.node()];
      Json request = pending.tasks->request(take_task());
      job.followers.clear();
      while (job.followers.size() + 1 < pending.batching.tasks && !queue_.empty() &&
             jobs_.at(queue_.begin()->second).node() == job.node()) {
        job.followers.push_back(queue_.begin()->second);
        request["others"].push_back(take_task());
      }
      if (forecast.batch < forecast.needs.batch) request["batch"] = forecast.batch;
      if (forecast.packs) request["family"] = pending.tasks->family();
      request.update({{"group", pending.batching.group},
                      {"threads", forecast.threads},
                      {"store", session_.store.root().native()},
                      {"git", recorder_->git_commit()}});
      running_.insert(id);
      job.start = Clock::now();
      executor_->submit(id, request, forecast);
    }
  }

  /// The own part of the first job in the queue.
  Json take_task() {
    const Job& job = jobs_.at(queue_.extract(queue_.begin()).value().second);
    work_.waiting_passes -= forecasts_[job.node()].work;
    return pending_[job.node()].lookup->own(job.slots.front().index);
  }

  void handle(const Reply& reply) {
    if (reply.outcome.is(Outcome::State::running)) {
      jobs_.at(reply.id).fraction = reply.outcome.fraction;
      return;
    }
    running_.erase(reply.id);
    if (reply.outcome.failed_by(Cause::death)) session_.store.sweep_scratch();
    std::map<Digest, Outcome> outcomes = reply.others;
    for (const Json& json : reply.batches) {
      const BatchRecord batch(json);
      recorder_->will_need({batch.whole().batch});
      for (size_t i = 0; i < batch.keys().size(); ++i)
        outcomes[batch.keys()[i]] = {.state = Outcome::State::done, .output = batch.output(i)};
    }
    outcomes.emplace(jobs_.at(reply.id).key, reply.outcome);
    // Those that got no answer of their own are busy, and so go back to the queue.
    for (const size_t id : std::exchange(jobs_.at(reply.id).followers, {}))
      settle(id, outcomes[jobs_.at(id).key]);
    settle(reply.id, outcomes[jobs_.at(reply.id).key]);
  }

  void settle(size_t id, const Outcome& outcome) {
    if (outcome.is(Outcome::State::busy) ||
        (outcome.failed_by(Cause::death) && ++jobs_.at(id).deaths < kAttemptsAfterDeath)) {
      deferred_.emplace_back(Clock::now() + kBusyPause, id);
      return;
    }
    const Job job = std::move(jobs_.extract(id).mapped());
    job_of_key_.erase(job.key);
    if (outcome.is(Outcome::State::failed)) {
      for (const Slot& slot : job.slots) fail(slot, job.key, outcome);
      return;
    }

    const Output& output = outcome.output;
    if (!outcome.is(Outcome::State::cached)) {
      work_.finished_passes += forecasts_[job.node()].work;
      work_.finished_core_seconds += output.usage.seconds * forecasts_[job.node()].threads;
      NodeResult& result = results_[job.node()];
      if (result.state != State::failed) result.state = State::ran;
      result.spent += output.usage;
    }
    for (const Slot& slot : job.slots) deliver(slot, output);
  }

  [[nodiscard]] const std::string* label_of(const Slot& slot) const {
    return pending_[slot.node].tasks->label(slot.index);
  }

  void fail(const Slot& slot, const Digest& key, const Outcome& outcome) {
    const std::string* label = label_of(slot);
    const std::string error = (label != nullptr ? *label + ": " : "") + outcome.error;
    const Node& node = graph_[slot.node];
    NodeResult& result = results_[slot.node];
    result.damaged = result.damaged || outcome.failed_by(Cause::damaged_input);
    const bool bad_input = outcome.failed_by(Cause::bad_input);
    // An item costs only itself, unless it was the last that could have given a result.
    const bool alone = label != nullptr && (outcome.failed_by(Cause::item) || bad_input) &&
                       ++pending_[slot.node].failures < pending_[slot.node].parts.size();
    result.bad_input = result.bad_input || (!alone && bad_input);
    if (alone) {
      result.failed_items[*label] =
          fmt::format("failed in {}: {}", node.stage->name, outcome.error);
      if (result.state == State::cached) result.state = State::ran;
    } else if (std::exchange(result.state, State::failed) != State::failed) {
      result.failed_items.clear();
      result.error = bad_input ? node.where.text() + ": " + error : error;
      // If the disk is full, the terminal still has the error.
      if (std::ofstream(session_.store.log(key), std::ios::app)
          << fmt::format("dgprobe: {} failed: {}\n", node.name, error) << std::flush)
        result.log = session_.store.log(key);
    }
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
    if (const auto lookup = std::move(pending.lookup))
      results_[node].keys = lookup->records_of(pending.parts);
    for (Output& part : std::exchange(pending.parts, {})) {
      std::ranges::move(part.items, std::back_inserter(output.items));
      std::ranges::move(part.files, std::back_inserter(output.files));
      output.text += part.text;
      output.usage += part.usage;
      output.left_out.merge(part.left_out);
    }
    if (session_.options.show_progress) report_left_out(output.left_out);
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
          {.passes = forecasts_[job.node()].work * static_cast<double>(1 + job.followers.size()),
           .fraction = job.fraction,
           .seconds = std::chrono::duration<double>(Clock::now() - job.start).count(),
           .threads = forecasts_[job.node()].threads});
    }
    const std::string hold_up = executor_->hold_up();
    bar.show(work_, session_.options.cores,
             fmt::format("{}/{} nodes  {}{}", finished_nodes_, graph_.size(),
                         running_.empty() ? "waiting for another run"
                                          : graph_[jobs_.at(*running_.begin()).node()].name,
                         hold_up.empty() ? "" : " (" + hold_up + ")"));
  }

  const Graph& graph_;
  const std::vector<Forecast>& forecasts_;
  Session& session_;
  Recorder* recorder_;
  std::unique_ptr<Executor> executor_;
  std::vector<NodeResult> results_;
  std::vector<Pending> pending_;
  std::vector<size_t> ready_;
  size_t finished_nodes_ = 0;

  std::unordered_map<size_t, Job> jobs_;
  std::unordered_map<Digest, size_t> job_of_key_;
  size_t next_job_ = 0;
  std::set<std::pair<double, size_t>> queue_;
  std::set<size_t> running_;
  /// Jobs whose key another run is computing, and when to ask again.
  std::deque<std::pair<Clock::time_point, size_t>> deferred_;
  Workload work_;
  bool announced_ = false;
};

}  // namespace

std::vector<NodeResult> schedule(const Graph& graph, const std::vector<Forecast>& forecasts,
                                 Session& session, Recorder* recorder) {
  return Scheduler(graph, forecasts, session, recorder).run();
}

}  // namespace dgprobe::pipeline
