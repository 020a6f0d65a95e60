#pragma once

#include <cstdint>
#include <limits>
#include <string>

namespace dgprobe {

constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
/// Standard errors to each side of a 95% interval.
constexpr double kInterval = 1.96;

/// How far a value can be trusted. A bound says on which side of the truth the value lies.
enum class Status : std::uint8_t { ok, lower_bound, upper_bound, unresolved, failed };

struct Estimate {
  double value = kNone;
  double standard_error = kNone;  ///< kNone unless the value is random.
  Status status = Status::ok;
  std::string note{};  ///< Why the status is not ok, in plain words.

  /// This estimate if `condition` holds, and otherwise the same value with that status and reason.
  [[nodiscard]] Estimate provided(bool condition, std::string reason,
                                  Status otherwise = Status::unresolved) const {
    if (condition) return *this;
    return {.value = value,
            .standard_error = standard_error,
            .status = otherwise,
            .note = std::move(reason)};
  }

  /// The value of an increasing function of this estimate.
  [[nodiscard]] Estimate increasing(double result) const {
    return {.value = result, .status = status, .note = note};
  }

  [[nodiscard]] Estimate decreasing(double result) const {
    Estimate estimate = increasing(result);
    if (status == Status::lower_bound) estimate.status = Status::upper_bound;
    if (status == Status::upper_bound) estimate.status = Status::lower_bound;
    return estimate;
  }
};

inline Estimate unresolved(std::string reason) {
  return Estimate().provided(false, std::move(reason));
}

/// The value of a function that increases with both estimates.
inline Estimate combined(const Estimate& a, const Estimate& b, double result) {
  if (b.status == Status::ok || a.status == Status::unresolved) return a.increasing(result);
  return b.increasing(result).provided(
      a.status == Status::ok || a.status == b.status || b.status == Status::unresolved,
      "it rests on bounds from both sides");
}

}  // namespace dgprobe
