// What Linux says of this process's memory.
#pragma once

#include <cstdint>

#include "pipeline/core/files.hpp"

namespace dgprobe::pipeline {

constexpr int64_t kMebibyte = 1 << 20;

/// The machine's memory, or the tightest limit of the control groups that this process is in.
/// `root` is where /proc and /sys are.
int64_t memory_limit(const fs::path& root = "/");

/// Gives the heap's free pages back, starts the peak again from what is left, and returns that.
int64_t release_memory();

/// The most that was resident since `release_memory`.
int64_t peak_memory();

}  // namespace dgprobe::pipeline
