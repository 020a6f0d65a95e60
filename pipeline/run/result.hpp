#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "pipeline/store/store.hpp"

namespace dgprobe::pipeline {

/// `skipped` follows a failure. In a dry run, a node that is not cached `would_run`, and those
/// after it `may_run`: they will not if it gives the same content as before.
enum class State : std::uint8_t { waiting, cached, ran, failed, skipped, would_run, may_run };

inline const char* name_of(State state) {
  constexpr std::array kNames{"waiting", "cached",    "ran",    "failed",
                              "skipped", "would_run", "may_run"};
  return kNames.at(static_cast<size_t>(state));
}

struct NodeResult {
  State state = State::waiting;
  Output output;
  std::vector<Digest> keys;  ///< Those of its records: one for each task, or for each batch.
  size_t to_do = 0;          ///< In a dry run, the tasks that are not known to be cached.
  /// Why the output lacks some items, by their labels: their tasks failed, here or in an input.
  std::map<std::string, std::string> failed_items;
  std::string error;
  fs::path log;  ///< That of the task which failed.
  bool bad_input = false;
  /// It failed on an input that was damaged after it had been checked.
  bool damaged = false;
  Usage spent;  ///< In this run.

  [[nodiscard]] bool has_output() const { return state == State::cached || state == State::ran; }
};

}  // namespace dgprobe::pipeline
