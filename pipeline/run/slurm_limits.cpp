#include "pipeline/run/slurm_limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "pipeline/core/memory.hpp"
#include "pipeline/run/progress.hpp"

namespace dgprobe::pipeline::slurm {
namespace {

constexpr double kLeastTaskSeconds = 0.1;
/// A user who is refused for this long, with no job in the queue, may not submit at all.
constexpr std::chrono::seconds kPatience{45};

}  // namespace

double seconds_for(const Forecast& forecast, const Json& task) {
  if (forecast.asked.seconds > 0) return static_cast<double>(forecast.asked.seconds);
  const auto tasks = static_cast<double>(1 + (task.contains("others") ? task["others"].size() : 0));
  return kLeastTaskSeconds + (tasks * forecast.seconds / forecast.threads);
}

Request Limits::request_for(const Forecast& forecast, const Json& task) const {
  const bool is_command = task.contains("folder");
  Request request{.cpus = forecast.threads,
                  .gpus = forecast.asked.gpus.value_or(task.at("device") == "cuda" ? 1 : 0),
                  .minutes = users_minutes_};
  if (!is_command || forecast.asked.memory > 0)
    request.mebibytes = (forecast.memory + kMebibyte - 1) / kMebibyte;
  const double longest = std::max(seconds_for(forecast, task), kPackSeconds);
  // What the user has asked for is tried as it is, since a QOS may lift the partition's limit.
  if (forecast.asked.seconds > 0) {
    request.minutes = std::llround(std::ceil(longest / 60));
  } else if (!is_command && users_minutes_ == 0) {
    // A forecast may be far off, so it is allowed 20 times over, in few distinct steps.
    request.minutes = 30 * std::llround(std::ceil(20 * longest / 1800));
    if (partition_minutes_ > 0) request.minutes = std::min(request.minutes, partition_minutes_);
  }
  return request;
}

Request Limits::fitted(Request request) const {
  if (request.minutes >= refused_minutes_)
    request.minutes = partition_minutes_ < refused_minutes_ ? partition_minutes_ : 0;
  return request;
}

void Limits::note_too_long(int64_t minutes) {
  if (minutes >= refused_minutes_) return;
  refused_minutes_ = minutes;
  say(fmt::format("Slurm does not allow a job {} minutes, so it gets the site's limit", minutes));
}

void Limits::note_accepted() {
  burst_ = std::clamp<size_t>(largest_array_, 1, 2 * burst_);
  last_in_use_ = Clock::now();
}

bool Limits::learn_from(const Refusal& refusal, size_t count, const Request& request) {
  using enum Refusal::Cause;
  if (refusal.cause == other) return false;
  if (refusal.cause == time_limit) {
    if (request.minutes > 0) note_too_long(request.minutes);
    return request.minutes > 0;
  }
  burst_ = std::max<size_t>(count / 2, 1);
  if (refusal.cause == array_size) return std::exchange(largest_array_, count / 2) > 0;
  if (count > 1) return true;
  if (refusal.cause == own_jobs && Clock::now() > last_in_use_ + kPatience) return false;
  full_ = refusal.message.substr(0, refusal.message.find('\n'));
  return true;
}

void Limits::note_queue(const Queue& queue) {
  full_.clear();
  if (queue.in_use) last_in_use_ = Clock::now();
}

}  // namespace dgprobe::pipeline::slurm
