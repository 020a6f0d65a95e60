#include "pipeline/run/slurm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>
#include <regex>
#include <set>
#include <thread>

#include "pipeline/core/interrupt.hpp"
#include "pipeline/core/shared_files.hpp"
#include "pipeline/core/text.hpp"
#include "pipeline/run/slurm_limits.hpp"
#include "pipeline/worker/job_files.hpp"

namespace dgprobe::pipeline {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using slurm::Element;
using slurm::Phase;

constexpr int kAttempts = 4;
/// For each core, if Slurm does not say what its default is.
constexpr int64_t kUsualMebibytes = 1024;
/// Each holds a file descriptor.
constexpr size_t kMostBatches = 250;

struct Pending {
  size_t id;
  Json task;
  const Forecast* forecast;
  slurm::Request request;
  int attempts = 0;
  /// Its job was planned by another driver, perhaps of another build.
  bool adopted = false;
  /// How it last failed, if that may have been for want of memory.
  std::string starvation{};
  int64_t too_few_mebibytes = 0;
  /// When its checkpoint was last seen to have been written.
  fs::file_time_type checkpointed = fs::file_time_type::min();
};

struct Pack {
  std::vector<Pending> tasks;
  double seconds = 0;
};

struct Job {
  JobFiles files;
  /// Those that it has not answered, in order.
  std::deque<Pending> tasks{};
  /// Those that it answered with a lack of memory. They wait for Slurm to say how much they had.
  std::vector<Pending> starved{};
  slurm::Status status{.phase = Phase::pending};
  /// What it asked for, or 0.
  int64_t minutes = 0;
  /// Since when its replies have been due, and could not be seen.
  std::optional<Clock::time_point> unseen_since{};
};

/// Status 137 is how a shell reports a program that was killed.
bool tells_of_memory(const std::string& text) {
  static const std::regex signs(
      "bad_alloc|allocate memory|status 137|died: Killed|exceeded (job )?memory limit|oom.kill",
      std::regex::icase);
  return std::regex_search(text, signs);
}

class SlurmExecutor final : public Executor {
 public:
  explicit SlurmExecutor(Session& session)
      : session_(session), root_(session.store.root() / "slurm") {}

  ~SlurmExecutor() override try {
    for (const Digest& batch : batches_at_work()) slurm::cancel(batch);
    while (!claims_.empty()) release(claims_.begin()->first);
  } catch (const std::exception& error) {
    std::ignore = std::fprintf(stderr, "dgprobe: %s\n", error.what());
    return;
  }

  [[nodiscard]] bool has_room(const Forecast& /*forecast*/) const override { return true; }

  void submit(size_t id, const Json& task, const Forecast& forecast) override {
    if (!limits_) start();
    Pending pending{.id = id,
                    .task = task,
                    .forecast = &forecast,
                    .request = limits_->request_for(forecast, task)};
    if (auto running = adoptable_.extract(task.at("key"))) {
      pending.adopted = true;
      job_at(running.mapped()).tasks.push_back(std::move(pending));
    } else {
      queue_up(std::move(pending));
    }
  }

  std::optional<Reply> wait(std::chrono::milliseconds timeout) override {
    if (replies_.empty()) {
      while (!unsent_.empty() && limits_->room() > 0 && claims_.size() < kMostBatches) send();
      std::this_thread::sleep_for(timeout);
      throw_if_interrupted();
      poll();
    }
    if (replies_.empty()) return std::nullopt;
    Reply reply = std::move(replies_.front());
    replies_.pop_front();
    return reply;
  }

  [[nodiscard]] std::string hold_up() const override {
    if (!answers_) return "Slurm does not answer";
    for (const Job& job : std::views::values(sent_)) {
      const std::string& reason = job.status.reason;
      if (job.status.phase < Phase::running && !reason.empty() && reason != "None")
        return "pending in Slurm: " + printable(reason);
    }
    if (unsent_.empty() || limits_->why_full().empty()) return "";
    return "waiting to submit: " + printable(limits_->why_full());
  }

 private:
  [[nodiscard]] fs::path file_of(const Element& element) const {
    return root_ / element.first / std::to_string(element.second);
  }

  Job& job_at(const Element& element) {
    return sent_.try_emplace(element, Job{.files = JobFiles(file_of(element))}).first->second;
  }

  [[nodiscard]] std::set<Digest> batches_at_work() const {
    std::set<Digest> batches;
    for (const Element& element : std::views::keys(sent_)) batches.insert(element.first);
    for (const Element& element : std::views::values(adoptable_)) batches.insert(element.first);
    return batches;
  }

  /// NFS cannot delete a folder while a job has a file open in it. The next driver will.
  void release(const Digest& batch) {
    std::error_code in_use;
    if (!with_logs_.contains(batch)) fs::remove_all(root_ / batch, in_use);
    claims_.erase(claims_.find(batch));
  }

  void start() {
    defer_interrupts();
    fs::create_directories(root_);
    const std::optional<slurm::Queue> queue = slurm::read_queue();
    if (!queue) throw std::runtime_error("squeue fails; is Slurm running?");
    limits_ = std::make_unique<slurm::Limits>();
    for (const fs::path& folder : fs::directory_iterator(root_)) {
      const Digest batch = folder.filename();
      // A batch whose driver lives is left to it. The keys' locks keep us from repeating its work.
      Lock claim = is_digest(batch) ? session_.store.try_claim(batch) : nullptr;
      if (!claim) continue;
      claims_[batch] = std::move(claim);
      bool lives = false;
      for (const auto& [element, status] : queue->elements) {
        if (element.first != batch || status.has_ended()) continue;
        lives = true;
        for (const Json& task : JobFiles(file_of(element)).tasks()) {
          if (!session_.store.find_record(task.at("key"))) adoptable_[task.at("key")] = element;
        }
      }
      if (!lives) release(batch);
    }
    if (!adoptable_.empty())
      fmt::println(stderr, "Found {} tasks of an earlier run in Slurm's queue.", adoptable_.size());
  }

  void queue_up(Pending pending) {
    pending.adopted = false;
    std::deque<Pack>& packs = unsent_[pending.request];
    const double seconds = slurm::seconds_for(*pending.forecast, pending.task);
    if (packs.empty() || packs.back().seconds + seconds > slurm::kPackSeconds) packs.emplace_back();
    packs.back().seconds += seconds;
    packs.back().tasks.push_back(std::move(pending));
  }

  void fail(const Pending& pending, const std::string& error) {
    replies_.push_back({{.outcome = Outcome::failure(error)}, pending.id});
  }

  /// Twice the memory that was too little may be more than any machine has.
  void give_up_or_ask_for_less(Pending pending, const slurm::Refusal& refusal) {
    const int64_t too_few = pending.too_few_mebibytes;
    int64_t& asked = pending.request.mebibytes;
    if (too_few == 0) {
      fail(pending, "Slurm refused its job: " + refusal.message);
    } else if (8 * asked > 9 * too_few) {
      asked = (asked + too_few) / 2;
      queue_up(std::move(pending));
    } else {
      fail(pending, fmt::format("with {} MiB, {}; Slurm refused it more: {}", too_few,
                                pending.starvation, refusal.message));
    }
  }

  /// Tries to submit one array.
  void send() {
    throw_if_interrupted();
    const auto array = unsent_.begin();
    std::deque<Pack>& packs = array->second;
    const slurm::Request request = limits_->fitted(array->first);
    const size_t count = std::min(limits_->room(), packs.size());
    const Digest batch = random_digest();
    claims_[batch] = session_.store.claim(batch);
    fs::create_directory(root_ / batch);
    for (size_t i = 0; i < count; ++i) {
      std::vector<const Json*> tasks;
      tasks.reserve(packs[i].tasks.size());
      for (const Pending& pending : packs[i].tasks) tasks.push_back(&pending.task);
      JobFiles(file_of({batch, i})).create(tasks);
    }
    const std::optional<slurm::Refusal> refusal = slurm::submit(
        root_ / batch, count, limits_->has_arrays(), request, session_.options.worker);
    if (refusal) {
      // Slurm may have taken it, and then been too slow to say so.
      if (refusal->cause == slurm::Refusal::Cause::busy) slurm::cancel(batch);
      release(batch);
      if (limits_->learn_from(*refusal, count, request)) return;
    } else {
      limits_->note_accepted();
      read_queue_soon();
    }
    for (size_t i = 0; i < count; ++i, packs.pop_front()) {
      for (Pending& pending : packs.front().tasks) {
        if (refusal) {
          give_up_or_ask_for_less(std::move(pending), *refusal);
        } else {
          Job& job = job_at({batch, i});
          job.minutes = request.minutes;
          job.tasks.push_back(std::move(pending));
        }
      }
    }
    if (packs.empty()) unsent_.erase(array);
  }

  void poll() {
    if (!limits_) return;
    // The queue is read first, so that a job which has ended has written all its replies.
    if (Clock::now() >= queue_due_) read_queue();
    for (auto& [element, job] : sent_) {
      collect(job);
      if (job.status.has_ended()) wind_up(element, job);
    }
    const size_t finished = std::erase_if(sent_, [](const auto& entry) {
      return entry.second.tasks.empty() && entry.second.starved.empty();
    });
    if (finished > 0 && !unsent_.empty()) read_queue_soon();
  }

  void read_queue_soon() { queue_due_ = std::min(queue_due_, Clock::now() + 1s); }

  void read_queue() {
    const std::optional<slurm::Queue> queue = slurm::read_queue();
    queue_due_ = Clock::now() + 5s;
    answers_ = queue.has_value();
    if (!queue) return;
    limits_->note_queue(*queue);
    for (auto& [element, job] : sent_) {
      if (const auto listed = queue->elements.find(element); listed != queue->elements.end()) {
        job.status = listed->second;
      } else if (!job.status.has_ended()) {
        job.status.phase = Phase::forgotten;
      }
    }
    take_back_overlong_jobs();

    std::set<Digest> needed = batches_at_work();
    for (const auto& [element, status] : queue->elements) {
      if (!status.has_ended()) needed.insert(element.first);
    }
    for (auto claim = claims_.begin(); claim != claims_.end();) {
      const Digest& batch = (claim++)->first;
      if (!needed.contains(batch)) release(batch);
    }
  }

  void take_back_overlong_jobs() {
    std::set<Digest> too_long;
    for (const auto& [element, job] : sent_) {
      if (job.status.phase != Phase::over_time_limit || job.tasks.empty()) continue;
      // With the site's own default there is nothing left to try, and the reason is shown.
      if (job.minutes == 0 && !job.tasks.front().adopted) continue;
      if (job.minutes > 0) limits_->note_too_long(job.minutes);
      too_long.insert(element.first);
    }
    for (const Digest& batch : too_long) slurm::cancel(batch);
    for (auto& [element, job] : sent_) {
      if (!too_long.contains(element.first)) continue;
      for (Pending& pending : std::exchange(job.tasks, {})) queue_up(std::move(pending));
    }
  }

  /// Whether this machine can see all that the reply has put in the store.
  [[nodiscard]] bool can_see(const Digest& key, const Outcome& outcome) const {
    if (!outcome.is(Outcome::State::done) && !outcome.is(Outcome::State::cached)) return true;
    // The next run needs the record, and this one has found it missing.
    std::ignore = is_visible(session_.store.record_path(key));
    return std::ranges::all_of(session_.store.objects(outcome.output), is_visible,
                               &StoredObject::path);
  }

  static bool is_overdue(Job& job) {
    if (!job.unseen_since) job.unseen_since = Clock::now();
    return Clock::now() > *job.unseen_since + kLongestLag;
  }

  void collect(Job& job) {
    const std::map<Digest, Answer>& replies = job.files.replies();
    for (; !job.tasks.empty(); job.tasks.pop_front()) {
      Pending& pending = job.tasks.front();
      const auto reply = replies.find(pending.task.at("key"));
      if (reply == replies.end()) return;
      const auto& [key, message] = *reply;
      bool visible = can_see(key, message.outcome);
      for (const auto& [other, outcome] : message.others)
        visible = can_see(other, outcome) && visible;
      for (const Output batch : message.batches)
        visible = can_see(batch.batch, {.state = Outcome::State::done, .output = batch}) && visible;
      if (!visible && !is_overdue(job)) return;
      if (visible) job.unseen_since.reset();

      const std::string& error = message.outcome.error;
      if (!error.empty() && pending.adopted) {
        queue_up(std::move(pending));
      } else if (tells_of_memory(error) && ++pending.attempts < kAttempts) {
        pending.starvation = error;
        job.starved.push_back(std::move(pending));
        read_queue_soon();
      } else {
        replies_.push_back({message, pending.id});
      }
    }
  }

  static void double_memory(Pending& pending, const Job& job) {
    slurm::Request& request = pending.request;
    if (request.mebibytes == 0)
      request.mebibytes =
          request.cpus * (job.status.mebibytes > 0 ? job.status.mebibytes : kUsualMebibytes);
    pending.too_few_mebibytes = std::exchange(request.mebibytes, 2 * request.mebibytes);
  }

  bool has_advanced(Pending& pending) const {
    const fs::path checkpoint = session_.store.checkpoint(pending.task.at("key"));
    std::error_code absent;
    const auto written =
        is_visible(checkpoint) ? fs::last_write_time(checkpoint, absent) : pending.checkpointed;
    return std::exchange(pending.checkpointed, written) < written;
  }

  /// Sends again what a job that has ended did not do. Only the task that it had reached counts an
  /// attempt, and not even that one if it has a later checkpoint to go on from.
  void wind_up(const Element& element, Job& job) {
    for (Pending& pending : std::exchange(job.starved, {})) {
      double_memory(pending, job);
      queue_up(std::move(pending));
    }
    if (job.tasks.empty()) return;
    Pending& first = job.tasks.front();
    const Phase phase = job.status.phase;
    const bool may_have_answered = phase == Phase::completed ||
                                   job.files.replies().contains(first.task.at("key")) ||
                                   (phase == Phase::forgotten && first.attempts + 1 == kAttempts);
    if (may_have_answered && !is_overdue(job)) return;

    const std::string log = file_of(element).string() + ".out";
    const std::string printed = is_visible(log) ? read_if_present(log).value_or("") : "";
    const bool starved = phase == Phase::failed || tells_of_memory(printed) ||
                         (phase == Phase::forgotten && printed.empty());
    if (!has_advanced(first) && ++first.attempts == kAttempts) {
      with_logs_.insert(element.first);
      fail(first, fmt::format("its Slurm job ended {} times without a result{}; see {}", kAttempts,
                              starved ? fmt::format(", the last with {} MiB of memory",
                                                    first.request.mebibytes)
                                      : "",
                              log));
      job.tasks.pop_front();
    }
    for (Pending& pending : std::exchange(job.tasks, {})) {
      if (starved) {
        pending.starvation = "its job died, perhaps for want of memory";
        double_memory(pending, job);
      }
      queue_up(std::move(pending));
    }
  }

  Session& session_;
  fs::path root_;
  /// Null until the first task, as a run that is all cached needs no Slurm.
  std::unique_ptr<slurm::Limits> limits_;
  bool answers_ = true;
  /// The batches that this driver answers for,
  std::map<Digest, Lock> claims_;
  /// and those whose folder an error names.
  std::set<Digest> with_logs_;
  std::map<Digest, Element> adoptable_;
  std::map<slurm::Request, std::deque<Pack>> unsent_;
  std::map<Element, Job> sent_;
  std::deque<Reply> replies_;
  Clock::time_point queue_due_ = Clock::now();
};

}  // namespace

std::unique_ptr<Executor> slurm_executor(Session& session) {
  return std::make_unique<SlurmExecutor>(session);
}

}  // namespace dgprobe::pipeline
