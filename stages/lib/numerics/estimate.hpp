#pragma once

#include <cstdint>
#include <limits>

namespace dgprobe {

constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

/// How far a value can be trusted. A bound says on which side of the truth the value lies.
enum class Status : std::uint8_t { ok, lower_bound, upper_bound, unresolved, failed };

struct Estimate {
  double value = kNone;
  double standard_error = kNone;  ///< kNone unless the value is random.
  Status status = Status::ok;
};

constexpr Estimate kUnresolved{.status = Status::unresolved};

/// The status of a decreasing function of a value.
constexpr Status reversed(Status status) {
  if (status == Status::lower_bound) return Status::upper_bound;
  return status == Status::upper_bound ? Status::lower_bound : status;
}

/// The status of an increasing function of two values.
constexpr Status combined(Status a, Status b) {
  if (a == Status::ok || a == b) return b;
  return b == Status::ok ? a : Status::unresolved;
}

constexpr Status ok_if(bool condition, Status otherwise = Status::unresolved) {
  return condition ? Status::ok : otherwise;
}

}  // namespace dgprobe
