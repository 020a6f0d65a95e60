#pragma once

#include <string>
#include <vector>

#include "stages/report/figure.hpp"
#include "stages/report/rows.hpp"

namespace dgprobe {

/// Some measurements, narrowed step by step: `rows.of("rho").at(4).in_class("torus").median()`.
struct Selection {
  std::vector<ReportRow> rows;

  [[nodiscard]] Selection of(std::string_view quantity) const;
  /// `axis` is "t", "sigma", or one of a grid's.
  [[nodiscard]] Selection where(const std::string& axis, double value) const;
  [[nodiscard]] Selection at(int64_t t) const { return where("t", static_cast<double>(t)); }
  [[nodiscard]] Selection without(const std::string& axis) const;
  [[nodiscard]] Selection in_class(const std::string& name) const;
  [[nodiscard]] Selection divided_by(double divisor) const;

  /// The distinct values along an axis, in order.
  [[nodiscard]] std::vector<double> along(const std::string& axis) const;
  /// In the order in which they come.
  [[nodiscard]] std::vector<std::string> classes() const;
  [[nodiscard]] std::vector<double> values() const;

  /// It is no more certain than the least certain row, and has no value if any row has none.
  [[nodiscard]] Estimate median() const;
  [[nodiscard]] double value() const { return median().value; }

  /// The median at each value of the axis.
  [[nodiscard]] Series curve(const std::string& axis, std::string label, int style) const;
};

/// "torus" for the point "torus[2]".
inline std::string class_of(const std::string& label) { return label.substr(0, label.find('[')); }

/// A name as a figure shows it: _ would lower the next letter, and a few other signs are markup
/// too.
std::string spaced(const std::string& name);

inline double is_measured(const Estimate& estimate) {
  return estimate.status == Status::ok ? 1 : 0;
}

}  // namespace dgprobe
