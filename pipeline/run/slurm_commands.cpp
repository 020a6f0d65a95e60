#include "pipeline/run/slurm_commands.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <regex>
#include <sstream>

#include "pipeline/core/error.hpp"
#include "pipeline/core/memory.hpp"
#include "pipeline/core/process.hpp"
#include "pipeline/core/text.hpp"
#include "pipeline/core/units.hpp"

namespace dgprobe::pipeline::slurm {
namespace {

constexpr std::string_view kPrefix = "dgprobe-";
constexpr int64_t kMinutesInYear = 525'600;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Finished run(std::vector<std::string> words) try {
  Command command{
      .words = std::move(words),
      // Filters and formats; what would make sbatch wait, or move or restrict a job's streams and
      // variables; the time, which we pass ourselves; and what describes a job that we run inside.
      .withheld = {"SQUEUE_", "SCANCEL_", "SINFO_", "SBATCH_WAIT=", "SBATCH_ARRAY_INX=",
                   "SBATCH_INPUT=", "SBATCH_ERROR=", "SBATCH_EXPORT=", "SBATCH_TIMELIMIT=",
                   "SLURM_EXPORT_ENV=", "SLURM_ARRAY_", "SLURM_MEM_PER_", "SLURM_CPU_BIND"},
      .capture = Capture::output_and_errors,
      .delegates = true};
  if (const std::string clusters = variable("SBATCH_CLUSTERS"); !clusters.empty())
    command.environment.push_back("SLURM_CLUSTERS=" + clusters);
  return run_command(command);
} catch (const std::system_error& error) {
  throw InputError(fmt::format("Slurm's commands must be on PATH: {}", error.what()));
}

bool mentions(const std::string& text, const char* pattern) {
  return std::regex_search(text, std::regex(pattern));
}

Phase phase_of(const std::string& state, const std::string& reason) {
  static const std::map<std::string, Phase> ended{
      {"COMPLETED", Phase::completed}, {"CANCELLED", Phase::stopped},
      {"TIMEOUT", Phase::stopped},     {"PREEMPTED", Phase::stopped},
      {"DEADLINE", Phase::stopped},    {"NODE_FAIL", Phase::stopped},
      {"BOOT_FAIL", Phase::stopped},   {"FAILED", Phase::failed},
      {"OUT_OF_MEMORY", Phase::failed}};
  if (ended.contains(state)) return ended.at(state);
  if (state != "PENDING") return Phase::running;
  return reason == "PartitionTimeLimit" || reason.contains("MaxWall") ? Phase::over_time_limit
                                                                      : Phase::pending;
}

/// Slurm names the limit on one line, and then lists all that it might have been on another.
Refusal::Cause cause_of(const std::string& message) {
  using enum Refusal::Cause;
  if (mentions(message, "Invalid job array|MaxArraySize")) return array_size;
  if (mentions(message, "MaxWall|time limit is invalid")) return time_limit;
  if (mentions(message,
               "GrpSubmit|Submit\\w*PerAccount|temporarily|Socket timed out|Unable to contact"))
    return busy;
  if (mentions(message, "MaxSubmit")) return own_jobs;
  return mentions(message, "job submit limit") && !mentions(message, "(QOS|Assoc)(Max|Min|Grp)")
             ? own_jobs
             : other;
}

/// From MINUTES[:SECONDS], HOURS:MINUTES:SECONDS or DAYS-HOURS[:MINUTES[:SECONDS]].
std::optional<int64_t> parse_minutes(const std::string& text) {
  if (text == "0" || lower_case(text) == "infinite" || lower_case(text) == "unlimited")
    return kMinutesInYear;
  static const std::regex form(R"((?:(\d{1,9})-)?(\d{1,9})(?::(\d{1,9}))?(?::(\d{1,9}))?)");
  std::smatch match;
  if (!std::regex_match(text, match, form)) return std::nullopt;
  const auto field = [&](size_t i) { return match[i].matched ? std::stoll(match[i]) : 0; };
  const int64_t seconds = match[1].matched || match[4].matched
                              ? (86'400 * field(1)) + (3600 * field(2)) + (60 * field(3)) + field(4)
                              : (60 * field(2)) + field(3);
  return (seconds + 59) / 60;
}

}  // namespace

std::optional<Queue> read_queue() {
  const Finished listed = run({"squeue", "--noheader", "--array", "--all", "--states=all",
                               "--format=%j %K %T %m %r", fmt::format("--user={}", getuid())});
  if (listed.status != 0) return std::nullopt;
  Queue queue;
  std::istringstream lines(listed.output);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(kPrefix)) {
      queue.in_use = queue.in_use || line.contains(" PENDING ") || line.contains(" RUNNING ");
      continue;
    }
    Digest batch;
    std::string index;  // N/A, for a job that is not an array
    std::string state;
    std::string memory;
    Status status;
    std::istringstream words(line.substr(kPrefix.size()));
    std::getline(words >> batch >> index >> state >> memory >> std::ws, status.reason);
    status.phase = phase_of(state, status.reason);
    status.mebibytes = parse_size(memory).value_or(0) / kMebibyte;
    queue.in_use = queue.in_use || !status.has_ended();
    queue.elements[{batch, std::strtoul(index.c_str(), nullptr, 10)}] = std::move(status);
  }
  return queue;
}

std::optional<Refusal> submit(const fs::path& folder, size_t count, bool as_array,
                              const Request& request, const fs::path& worker) {
  write_file(folder / "job.sh", "#!/bin/sh\nexec \"$1\" --tasks \"${SLURM_ARRAY_TASK_ID:-0}\"\n");
  std::vector<std::string> words{
      "sbatch",
      fmt::format("--job-name={}{}", kPrefix, folder.filename().string()),
      "--chdir=" + folder.string(),
      as_array ? "--output=%a.out" : "--output=0.out",
      "--nodes=1",
      "--ntasks=1",
      "--requeue",
      fmt::format("--cpus-per-task={}", request.cpus)};
  if (as_array) words.push_back(fmt::format("--array=0-{}", count - 1));
  if (request.mebibytes > 0) words.push_back(fmt::format("--mem={}M", request.mebibytes));
  if (request.gpus > 0) words.push_back(fmt::format("--gres=gpu:{}", request.gpus));
  if (request.minutes > 0) words.push_back(fmt::format("--time={}", request.minutes));
  words.insert(words.end(), {folder / "job.sh", fs::absolute(worker)});
  const Finished submitted = run(words);
  if (submitted.status == 0) return std::nullopt;
  return Refusal{.cause = cause_of(submitted.output), .message = trimmed(submitted.output)};
}

void cancel(const Digest& batch) { run({"scancel", fmt::format("--name={}{}", kPrefix, batch)}); }

int64_t partition_minutes() try {
  const std::string chosen = variable("SBATCH_PARTITION");
  int64_t minutes = 0;
  std::istringstream lines(run({"sinfo", "--noheader", "--all", "--format=%P %l"}).output);
  for (std::string line; std::getline(lines, line);) {
    std::string name;
    std::string limit;
    std::istringstream(line) >> name >> limit;
    const bool is_default = name.ends_with('*');
    if (is_default) name.pop_back();
    if (chosen.empty() ? is_default
                       : fmt::format(",{},", chosen).contains(fmt::format(",{},", name)))
      minutes = std::max(minutes, parse_minutes(limit).value_or(0));
  }
  return minutes;
} catch (const InputError&) {  // there is no sinfo
  return 0;
}

int64_t users_minutes() {
  const std::string text = trimmed(variable("SBATCH_TIMELIMIT"));
  const std::optional<int64_t> minutes = text.empty() ? 0 : parse_minutes(text);
  if (!minutes)
    throw InputError(
        fmt::format("SBATCH_TIMELIMIT is '{}', and not a time such as 90 or 1:30:00", text));
  return *minutes;
}

}  // namespace dgprobe::pipeline::slurm
