// Slurm's own commands, and what their output means. The user's variables choose where jobs go, as
// for any sbatch, but do not filter what we see or cancel.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "pipeline/core/digest.hpp"
#include "pipeline/core/files.hpp"

namespace dgprobe::pipeline::slurm {

/// What one job asks for. A 0 leaves it to the site.
struct Request {
  int cpus = 1;
  int64_t mebibytes = 0;
  int64_t gpus = 0;
  int64_t minutes = 0;

  auto operator<=>(const Request&) const = default;
};

/// A batch's name, and an index in its array.
using Element = std::pair<Digest, size_t>;

/// The names from `completed` on are for a job that has ended.
enum class Phase : std::uint8_t {
  pending,
  over_time_limit,  ///< Pending for ever, as it asks for more time than it may have.
  running,
  completed,
  stopped,  ///< Cancelled, pre-empted or out of time, or its machine died.
  failed,   ///< Its worker died, most often for want of memory.
  forgotten
};

struct Status {
  Phase phase = Phase::forgotten;
  int64_t mebibytes = 0;  ///< For the job, or for each of its cores if that is the site's default.
  std::string reason{};   ///< Why it is pending.

  [[nodiscard]] bool has_ended() const { return phase >= Phase::completed; }
};

struct Queue {
  /// dgprobe's jobs, with those that ended in the last few minutes.
  std::map<Element, Status> elements;
  /// Whether any job of the user's is pending or running.
  bool in_use = false;
};

/// Nothing if Slurm does not answer.
std::optional<Queue> read_queue();

struct Refusal {
  enum class Cause : std::uint8_t {
    array_size,
    time_limit,
    /// Too many jobs of this user, or perhaps another limit that Slurm does not name.
    own_jobs,
    /// Too many jobs of a group or of the whole cluster, or Slurm did not answer.
    busy,
    other
  };

  Cause cause;
  std::string message;
};

/// Starts the worker on each of the files 0 to `count` - 1 in the folder, which is named as the
/// batch is. Without `as_array`, the count must be 1.
std::optional<Refusal> submit(const fs::path& folder, size_t count, bool as_array,
                              const Request& request, const fs::path& worker);

void cancel(const Digest& batch);

/// The longest time that the partition gives a job, or 0 for no limit that we can learn of.
int64_t partition_minutes();
/// SBATCH_TIMELIMIT, or 0.
int64_t users_minutes();

}  // namespace dgprobe::pipeline::slurm
