#pragma once

#include <cstdint>
#include <map>

#include "pipeline/store/store.hpp"

namespace dgprobe::pipeline {

/// What became of one task.
struct Outcome {
  enum class State : std::uint8_t {
    busy,     ///< Another process is computing its key, or its batch ended without it.
    running,  ///< Another answer will follow.
    done,
    cached,
    failed,
  };
  /// What a failure is laid to.
  enum class Cause : std::uint8_t { stage, bad_input, item, damaged_input, death };

  static Outcome failure(std::string message, Cause why = Cause::stage) {
    return {.state = State::failed, .cause = why, .error = std::move(message)};
  }

  [[nodiscard]] bool is(State wanted) const { return state == wanted; }
  [[nodiscard]] bool failed_by(Cause why) const { return is(State::failed) && cause == why; }

  State state = State::busy;
  Cause cause = Cause::stage;
  std::string error{};
  double fraction = 0;  ///< Of the work, while it is running.
  /// That of a run, which is in the store by now. An artifact's description is its `text`.
  Output output{};
  Json facts{};  ///< Those of an inspection.

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Outcome, state, cause, error, fraction, output, facts)
};

/// A worker's answer to one request.
struct Answer {
  Outcome outcome{};
  /// Those of a batch's further tasks, by key.
  std::map<Digest, Outcome> others{};
  /// The records that its tasks share. A task that is in one has no other outcome.
  std::vector<Json> batches{};
  int64_t resident = 0;  ///< The bytes that the worker keeps afterwards.

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Answer, outcome, others, batches, resident)
};

}  // namespace dgprobe::pipeline
