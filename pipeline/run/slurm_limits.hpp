// What a site allows. Its limits are spread over partitions, associations, QOS and plugins, and
// many sites hide them, so all but the partition's time are learnt from what sbatch refuses.
#pragma once

#include <chrono>
#include <limits>

#include "pipeline/run/preflight.hpp"
#include "pipeline/run/slurm_commands.hpp"

namespace dgprobe::pipeline::slurm {

/// A job takes small tasks until their forecasts add up to this.
constexpr double kPackSeconds = 30;

/// For all the tasks of the request.
double seconds_for(const Forecast& forecast, const Json& task);

class Limits {
 public:
  /// For a job of such tasks. A command's time and memory are not known, so it gets the site's
  /// unless its node gives them.
  [[nodiscard]] Request request_for(const Forecast& forecast, const Json& task) const;
  /// The request, with a time that has not been refused.
  [[nodiscard]] Request fitted(Request request) const;
  void note_too_long(int64_t minutes);

  /// How many jobs to submit at once. It is 0 while the queue is full.
  [[nodiscard]] size_t room() const { return full_.empty() ? burst_ : 0; }
  [[nodiscard]] bool has_arrays() const { return largest_array_ > 0; }
  /// Slurm's words, while the queue is full.
  [[nodiscard]] const std::string& why_full() const { return full_; }

  void note_accepted();
  /// Returns whether those `count` jobs are worth submitting again, under the new limits.
  bool learn_from(const Refusal& refusal, size_t count, const Request& request);
  /// Jobs may have left it since the last refusal.
  void note_queue(const Queue& queue);

 private:
  using Clock = std::chrono::steady_clock;

  int64_t partition_minutes_ = partition_minutes();
  int64_t users_minutes_ = users_minutes();
  int64_t refused_minutes_ = std::numeric_limits<int64_t>::max();
  /// This starts at Slurm's default.
  size_t largest_array_ = 1000;
  size_t burst_ = largest_array_;
  std::string full_;
  /// When the user last had a job in the queue.
  Clock::time_point last_in_use_ = Clock::now();
};

}  // namespace dgprobe::pipeline::slurm
