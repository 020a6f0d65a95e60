#include "pipeline/run/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ranges>

#include "pipeline/core/text.hpp"
#include "pipeline/core/units.hpp"

namespace dgprobe::pipeline {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr size_t kBarWidth = 24;
/// Loading and other cheap nodes say little about the speed of the network.
constexpr double kLeastFractionForEstimate = 0.002;

}  // namespace

double Workload::fraction_done() const {
  double done = finished_passes;
  double total = finished_passes + waiting_passes;
  for (const Running& task : running) {
    done += task.passes * task.fraction;
    total += task.passes;
  }
  return total > 0 ? done / total : 0;
}

std::optional<double> Workload::seconds_left(int cores) const {
  if (fraction_done() < kLeastFractionForEstimate) return std::nullopt;
  double passes = finished_passes;
  double core_seconds = finished_core_seconds;
  for (const Running& task : running) {
    if (task.fraction == 0) continue;
    passes += task.passes * task.fraction;
    core_seconds += task.seconds * task.threads;
  }
  const double rate = core_seconds / passes;

  // What is waiting may need what is running, so the longest of those is counted on its own.
  double longest = 0;
  for (const Running& task : running) {
    const double whole =
        task.fraction > 0 ? task.seconds / task.fraction : task.passes * rate / task.threads;
    longest = std::max(longest, whole - task.seconds);
  }
  return longest + (waiting_passes * rate / cores);
}

ProgressBar::ProgressBar(bool enabled)
    : enabled_(enabled),
      terminal_(isatty(STDERR_FILENO) != 0),
      due_(Clock::now() + (terminal_ ? 200ms : 1s)) {}

ProgressBar::~ProgressBar() {
  if (drawn_ && terminal_) std::ignore = std::fputs("\r\033[K", stderr);
}

bool ProgressBar::is_due() const { return enabled_ && Clock::now() >= due_; }

void ProgressBar::show(const Workload& work, int cores, const std::string& status) {
  const double fraction = work.fraction_done();
  const std::optional<double> left = work.seconds_left(cores);
  const std::string line = fmt::format(
      "[{:-<{}}] {:3.0f}%  {}  {}", std::string(static_cast<size_t>(fraction * kBarWidth), '#'),
      kBarWidth, std::floor(100 * fraction),
      left ? "about " + format_duration(std::ceil(*left)) + " left" : "estimating time left",
      status);
  // Wrapping is off while the line is drawn, as a wrapped line could not be redrawn.
  if (terminal_) fmt::print(stderr, "\r\033[K\033[?7l{}\033[?7h", line);
  if (!terminal_) fmt::println(stderr, "{}", line);
  drawn_ = true;
  const std::chrono::milliseconds between_lines = left ? 15s : 3s;
  due_ = Clock::now() + (terminal_ ? 200ms : between_lines);
}

void say(const std::string& line) {
  fmt::println(stderr, "{}dgprobe: {}", isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "",
               printable(line));
}

void report_left_out(const std::map<std::string, std::string>& left_out) {
  constexpr size_t kMostListed = 20;
  for (const auto& [name, reason] : left_out | std::views::take(kMostListed))
    say(fmt::format("{} {}", name, reason));
}

}  // namespace dgprobe::pipeline
