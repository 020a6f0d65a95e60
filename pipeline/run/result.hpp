#pragma once

#include <cstdint>
#include <string>

#include "pipeline/store/store.hpp"

namespace dgprobe::pipeline {

/// `skipped` follows a failure. In a dry run, a node that is not cached `would_run`, and those
/// after it `may_run`: they will not if it gives the same content as before.
enum class State : std::uint8_t { waiting, cached, ran, failed, skipped, would_run, may_run };

struct NodeResult {
  State state = State::waiting;
  Output output;
  std::string error;
  Usage spent;  ///< In this run.

  [[nodiscard]] bool has_output() const { return state == State::cached || state == State::ran; }
};

}  // namespace dgprobe::pipeline
