#include "pipeline/run/slurm.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <deque>
#include <map>
#include <set>
#include <sstream>
#include <thread>

#include "pipeline/core/error.hpp"
#include "pipeline/core/interrupt.hpp"
#include "pipeline/core/memory.hpp"
#include "pipeline/core/process.hpp"
#include "pipeline/core/text.hpp"

namespace dgprobe::pipeline {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kAttempts = 4;
/// Slurm's default limit.
constexpr size_t kLargestArray = 1000;
/// A job takes small tasks until their forecasts add up to this.
constexpr double kPackSeconds = 30;
constexpr double kGflopPerCoreSecond = 100;
constexpr double kLeastTaskSeconds = 0.1;
constexpr std::string_view kPrefix = "dgprobe-";

/// A batch's name, and an index in its array.
using Element = std::pair<Digest, size_t>;

struct Pending {
  size_t id;
  Json task;
  const Forecast* forecast;
  int attempts = 0;
  /// Its job was planned by another driver, perhaps of another build.
  bool adopted = false;
};

double seconds_for(const Forecast& forecast) {
  if (forecast.asked.seconds > 0) return static_cast<double>(forecast.asked.seconds);
  return kLeastTaskSeconds + (forecast.passes / kGflopPerCoreSecond / forecast.threads);
}

/// sbatch's options for a job of such tasks. A command's time is not known, so it gets the
/// partition's unless its node gives one.
std::vector<std::string> resource_options(const Forecast& forecast, const Json& task) {
  std::vector<std::string> options{fmt::format("--cpus-per-task={}", forecast.threads)};
  const bool is_command = task.contains("folder");
  if (!is_command || forecast.asked.memory > 0)
    options.push_back(fmt::format("--mem={}M", (forecast.memory + kMebibyte - 1) / kMebibyte));
  const int64_t gpus = forecast.asked.gpus.value_or(task.at("device") == "cuda" ? 1 : 0);
  if (gpus > 0) options.push_back(fmt::format("--gres=gpu:{}", gpus));
  // In minutes. A forecast may be far off, so it is allowed 20 times over, in few distinct steps.
  const double longest = std::max(seconds_for(forecast), kPackSeconds);
  if (forecast.asked.seconds > 0)
    options.push_back(fmt::format("--time={:.0f}", std::ceil(longest / 60)));
  if (forecast.asked.seconds == 0 && !is_command)
    options.push_back(fmt::format("--time={:.0f}", 30 * std::ceil(20 * longest / 1800)));
  return options;
}

Finished slurm(std::vector<std::string> words) try {
  return run_command(
      {.words = std::move(words), .capture = Capture::output_and_errors, .delegates = true});
} catch (const std::system_error& error) {
  throw InputError(
      fmt::format("--executor slurm needs Slurm's commands on PATH: {}", error.what()));
}

/// Our elements that are waiting or running. Nothing if Slurm does not answer.
std::optional<std::set<Element>> read_queue() {
  const Finished queue = slurm({"squeue", "--noheader", "--array", "--all", "--format=%j %K",
                                fmt::format("--user={}", getuid())});
  if (queue.status != 0) return std::nullopt;
  std::set<Element> elements;
  std::istringstream lines(queue.output);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(kPrefix)) continue;
    std::istringstream words(line.substr(kPrefix.size()));
    if (Element element; words >> element.first >> element.second) elements.insert(element);
  }
  return elements;
}

class SlurmExecutor final : public Executor {
 public:
  explicit SlurmExecutor(Session& session)
      : session_(session), root_(session.store.root() / "slurm") {}

  ~SlurmExecutor() override try {
    for (const auto& [batch, claim] : claims_) {
      if (!sent_.empty() || !adoptable_.empty())
        slurm({"scancel", fmt::format("--name={}{}", kPrefix, batch)});
      if (!keep_logs_) fs::remove_all(root_ / batch);
    }
  } catch (const std::exception& error) {
    std::ignore = std::fprintf(stderr, "dgprobe: %s\n", error.what());
    return;
  }

  [[nodiscard]] bool has_room(const Forecast& /*forecast*/) const override { return true; }

  void submit(size_t id, const Json& task, const Forecast& forecast) override {
    if (!std::exchange(started_, true)) start();
    Pending pending{.id = id, .task = task, .forecast = &forecast};
    if (auto running = adoptable_.extract(task.at("key"))) {
      pending.adopted = true;
      sent_[running.mapped()].push_back(std::move(pending));
    } else {
      unsent_.push_back(std::move(pending));
    }
  }

  std::optional<Reply> wait(std::chrono::milliseconds timeout) override {
    if (replies_.empty()) {
      send();
      std::this_thread::sleep_for(timeout);
      throw_if_interrupted();
      poll();
    }
    if (replies_.empty()) return std::nullopt;
    Reply reply = std::move(replies_.front());
    replies_.pop_front();
    return reply;
  }

 private:
  void start() {
    defer_interrupts();
    fs::create_directories(root_);
    const std::optional<std::set<Element>> queue = read_queue();
    if (!queue) throw std::runtime_error("squeue fails; is Slurm running?");
    for (const fs::path& folder : fs::directory_iterator(root_)) {
      const Digest batch = folder.filename();
      // A batch whose driver lives is left to it. The keys' locks keep us from repeating its work.
      Lock claim = is_digest(batch) ? session_.store.try_claim(batch) : nullptr;
      if (!claim) continue;
      const auto first = queue->lower_bound({batch, 0});
      if (first == queue->end() || first->first != batch) {
        fs::remove_all(folder);
        continue;
      }
      claims_[batch] = std::move(claim);
      for (auto element = first; element != queue->end() && element->first == batch; ++element) {
        std::istringstream tasks(read_file(folder / std::to_string(element->second)));
        for (std::string line; std::getline(tasks, line);) {
          const Digest key = Json::parse(line).at("key");
          if (!session_.store.find_record(key)) adoptable_[key] = *element;
        }
      }
    }
    if (!adoptable_.empty())
      fmt::println(stderr, "Found {} tasks of an earlier run in Slurm's queue.", adoptable_.size());
  }

  void send() {
    struct Pack {
      std::vector<Pending> tasks;
      double seconds = 0;
    };
    std::map<std::vector<std::string>, std::vector<Pack>> arrays;
    for (Pending& pending : std::exchange(unsent_, {})) {
      std::vector<Pack>& packs = arrays[resource_options(*pending.forecast, pending.task)];
      const double seconds = seconds_for(*pending.forecast);
      if (packs.empty() || packs.back().seconds + seconds > kPackSeconds) packs.emplace_back();
      packs.back().seconds += seconds;
      packs.back().tasks.push_back(std::move(pending));
    }
    for (auto& [options, packs] : arrays) {
      for (size_t first = 0; first < packs.size(); first += kLargestArray) {
        const Digest batch = random_digest();
        claims_[batch] = session_.store.claim(batch);
        fs::create_directory(root_ / batch);
        const size_t count = std::min(kLargestArray, packs.size() - first);
        for (size_t i = 0; i < count; ++i) {
          std::string lines;
          for (const Pending& pending : packs[first + i].tasks)
            lines += to_line(pending.task) + '\n';
          write_file(root_ / batch / std::to_string(i), lines);
          sent_[{batch, i}] = std::move(packs[first + i].tasks);
        }
        start_array(batch, count, options);
      }
    }
  }

  void start_array(const Digest& batch, size_t count, std::vector<std::string> words) {
    const fs::path folder = root_ / batch;
    write_file(folder / "job.sh", "#!/bin/sh\nexec \"$1\" --tasks \"$SLURM_ARRAY_TASK_ID\"\n");
    words.insert(words.begin(),
                 {"sbatch", fmt::format("--job-name={}{}", kPrefix, batch),
                  fmt::format("--array=0-{}", count - 1), "--chdir=" + folder.string(),
                  "--output=%a.out", "--nodes=1", "--ntasks=1", "--requeue"});
    words.insert(words.end(), {folder / "job.sh", fs::absolute(session_.options.worker)});
    const Finished submitted = slurm(words);
    for (size_t i = 0; i < count && submitted.status != 0; ++i) {
      for (const Pending& pending : std::exchange(sent_[{batch, i}], {}))
        replies_.push_back(
            {.id = pending.id,
             .message = {{"error", "Slurm refused its job: " + trimmed(submitted.output)}}});
    }
  }

  void poll() {
    // The queue is read first, so that a job which is no longer in it has left all its replies.
    std::optional<std::set<Element>> queue;
    if (Clock::now() >= queue_due_) {
      queue = read_queue();
      queue_due_ = Clock::now() + 5s;
    }
    for (auto& [element, tasks] : sent_) {
      collect(element, tasks);
      if (queue && !queue->contains(element) && !tasks.empty())
        retry(element, std::exchange(tasks, {}));
    }
    std::erase_if(sent_, [](const auto& entry) { return entry.second.empty(); });
  }

  /// A job answers in order.
  void collect(const Element& element, std::vector<Pending>& tasks) {
    while (!tasks.empty()) {
      Pending& pending = tasks.front();
      const auto text =
          read_if_present(root_ / element.first / (to_plain(pending.task["key"]) + ".reply"));
      if (!text) return;
      const Json message = Json::parse(*text, nullptr, /*allow_exceptions=*/false);
      if (message.is_discarded() ||
          (std::exchange(pending.adopted, false) && message.contains("error"))) {
        unsent_.push_back(std::move(pending));
      } else {
        replies_.push_back({.id = pending.id, .message = message});
      }
      tasks.erase(tasks.begin());
    }
  }

  /// Only the task that the job had reached counts an attempt.
  void retry(const Element& element, std::vector<Pending> tasks) {
    if (++tasks.front().attempts == kAttempts) {
      keep_logs_ = true;
      const std::string error =
          fmt::format("its Slurm job ended {} times without a result; see {}.out", kAttempts,
                      (root_ / element.first / std::to_string(element.second)).string());
      replies_.push_back({.id = tasks.front().id, .message = {{"error", error}}});
      tasks.erase(tasks.begin());
    }
    std::ranges::move(tasks, std::back_inserter(unsent_));
  }

  Session& session_;
  fs::path root_;
  bool started_ = false;
  bool keep_logs_ = false;
  /// The batches that this driver answers for.
  std::map<Digest, Lock> claims_;
  std::map<Digest, Element> adoptable_;
  std::vector<Pending> unsent_;
  std::map<Element, std::vector<Pending>> sent_;
  std::deque<Reply> replies_;
  Clock::time_point queue_due_ = Clock::now();
};

}  // namespace

std::unique_ptr<Executor> slurm_executor(Session& session) {
  return std::make_unique<SlurmExecutor>(session);
}

}  // namespace dgprobe::pipeline
