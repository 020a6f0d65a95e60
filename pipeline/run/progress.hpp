#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/store/store.hpp"

namespace dgprobe::pipeline {

/// A run's work, in the stages' forecast passes. Cached tasks are in none of these.
struct Workload {
  struct Running {
    double passes;
    double fraction;
    double seconds;
    int threads;
  };

  double finished_passes = 0;
  double finished_core_seconds = 0;
  std::vector<Running> running;
  double waiting_passes = 0;

  [[nodiscard]] double fraction_done() const;
  /// From the speed so far. Nothing until there is a speed to go by.
  [[nodiscard]] std::optional<double> seconds_left(int cores) const;
};

/// A bar on standard error. A terminal has it redrawn in place; a log gets a line now and then.
class ProgressBar {
 public:
  explicit ProgressBar(bool enabled);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  [[nodiscard]] bool is_due() const;
  void show(const Workload& work, int cores, const std::string& status);

 private:
  bool enabled_;
  bool terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point due_;
};

/// Prints a line on standard error, over any bar that is there.
void say(const std::string& line);

/// Says at once which inputs a node went on without, as the rest of the run may be long.
void report_left_out(const std::map<std::string, std::string>& left_out);

}  // namespace dgprobe::pipeline
